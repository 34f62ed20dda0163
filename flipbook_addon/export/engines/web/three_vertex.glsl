#include <common>
#include <logdepthbuf_pars_vertex>

PLAYER

uniform float phase, variant, chance;
uniform bool billboard, upright, hasBakedMesh;
@if variants
flat varying float member;
@end
varying vec2 cardUV;
varying vec3 seenAt, cardRight, cardUp;

void main() {
  vec3 point = position;
  cardUV = vec2(uv.x, 1.0 - uv.y);
@if shrinks
  if (hasBakedMesh) {
    vec2 onCard = flipbook_corner(cardUV, phase);
    point.xy += (onCard - cardUV) * vec2(@card_width@, -@card_height@);
    cardUV = onCard;
  }
@end
  mat4 seen = modelViewMatrix;
@if variants
  vec3 toCamera = isOrthographic ? vec3(0.0, 0.0, 1.0) : -seen[3].xyz;
  member = flipbook_member(variant, chance, (toCamera * mat3(seen)).xz);
@end
  if (billboard) {
    vec3 up = upright ? normalize(viewMatrix[1].xyz) : vec3(0.0, 1.0, 0.0);
    seen[0].xyz = normalize(cross(up, vec3(0.0, 0.0, 1.0)) + vec3(0.0001, 0.0, 0.0)) * length(modelMatrix[0].xyz);
    seen[1].xyz = up * length(modelMatrix[1].xyz);
  }
  cardRight = normalize(seen[0].xyz);
  cardUp = normalize(seen[1].xyz);
  seenAt = (seen * vec4(point, 1.0)).xyz;
  gl_Position = projectionMatrix * vec4(seenAt, 1.0);
  #include <logdepthbuf_vertex>
}
