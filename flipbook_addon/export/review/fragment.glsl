#version 300 es
precision highp float;
precision highp sampler2D;

@samplers@
uniform highp sampler2DArray truth;
uniform float phase, follow, true_frame, erosion, gradient, variety;
// Of each particle in a crowd: where it is and its scale, then its age, chance, roll and opacity.
uniform vec3 places[@most_particles@];
uniform vec4 lives[@most_particles@];
uniform int particles;
uniform vec3 backdrop, squares, sun, sunlight, ambient;
uniform bool as_vectors, lit;
in vec2 card_uv;
out vec4 shown;

PLAYER

// `toward` is the sun, as this card is turned.
vec4 card_at(vec2 card, float progress, float worn, vec3 toward) {
@if lighting
  if (lit) {
    vec3 paint;
    @shading_variables@
    vec4 own = flipbook_lit_surface(card, progress@and_member@, worn, paint, @shading@);
    return own + vec4(paint * (ambient + sunlight * flipbook_response(@shading@, toward)), 0.0);
  }
@end
  return flipbook_surface(card, progress@and_member@, worn);
}

void main() {
  vec4 color = vec4(0.0);
  for (int index = 0; index < particles; index++) {
    vec4 life = lives[index];
    vec2 varied = flipbook_varied(life.x * @particle_speed@, life.y), sides = vec2(@card_width@, -@card_height@);
    mat2 turned = mat2(varied.y, 0.0, 0.0, 1.0) * mat2(cos(life.z), sin(life.z), -sin(life.z), cos(life.z));
    vec2 pivot = vec2(-(@card_left@), -(@card_bottom@) - @card_height@) / sides;
    vec2 card = pivot + turned * ((card_uv - pivot) * sides - places[index].xy) / places[index].z / sides;
    bool is_alone = particles == 1;
    vec4 own = card_at(card, is_alone ? phase : varied.x, is_alone ? 0.0 : flipbook_worn(life.x), vec3(turned * sun.xy, sun.z));
    own *= life.w * float(all(lessThan(abs(card - 0.5), vec2(0.5))));
    color = own + (1.0 - own.a) * color;
  }
  if (true_frame >= 0.0) color = textureLod(truth, vec3(card_uv, true_frame), 0.0);
  if (true_frame < -1.5) color = vec4(0.0);
  ivec2 square = ivec2(gl_FragCoord.xy) / 12;
  vec3 behind = ((square.x + square.y) & 1) == 1 ? squares : backdrop;
  shown = vec4(flipbook_to_srgb(color.rgb + (1.0 - color.a) * behind), 1.0);
  if (as_vectors) {
    vec2 stored = flipbook_vectors(card_uv, phase);
    shown = vec4(stored.x, 1.0 - stored.y, step(0.02, max(color.a, max(color.r, max(color.g, color.b)))), 1.0);
  }
}
