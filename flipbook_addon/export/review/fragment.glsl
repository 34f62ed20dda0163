#version 300 es
precision highp float;
precision highp sampler2D;

@samplers@
uniform highp sampler2DArray truth;
uniform float phase, follow, true_frame;
uniform vec3 backdrop, squares, sun, sunlight, ambient;
uniform bool as_vectors, lit;
in vec2 card_uv;
out vec4 shown;

PLAYER

void main() {
  vec4 color = flipbook_surface(card_uv, phase@and_member@);
@if lighting
  if (lit) {
    vec3 paint;
    @shading_variables@
    color = flipbook_lit_surface(card_uv, phase@and_member@, paint, @shading@);
    color.rgb += paint * (ambient + sunlight * flipbook_response(@shading@, sun));
  }
@end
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
