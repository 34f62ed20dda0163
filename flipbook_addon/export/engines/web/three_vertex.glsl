#include <common>
#include <logdepthbuf_pars_vertex>

@controls@

PLAYER

uniform float phase, variant, chance, putOut;
uniform bool billboard, upright, hasBakedMesh;
#ifdef IS_CROWD
  // Its place and scale; its phase, chance, roll and age; and its color.
  attribute vec4 particlePlace, particleLife, particleColor;
#endif
@if variants
flat varying float member;
@end
flat varying vec2 phaseAndErosion;
varying vec2 cardUV;
varying vec3 seenAt, cardRight, cardUp;
varying vec4 ownColor;

void main() {
  #ifdef IS_CROWD
    vec2 varied = flipbook_varied(particleLife.x, particleLife.y);
    phaseAndErosion = vec2(varied.x, flipbook_worn(particleLife.w));
  #else
    vec4 particlePlace = vec4(0.0, 0.0, 0.0, 1.0), particleLife = vec4(phase, chance, 0.0, 0.0), particleColor = vec4(1.0);
    vec2 varied = flipbook_varied(phase, chance);
    phaseAndErosion = vec2(phase, putOut);
  #endif
  ownColor = particleColor;
  vec3 point = position;
  cardUV = vec2(uv.x, 1.0 - uv.y);
@if shrinks
  if (hasBakedMesh) {
    vec2 onCard = flipbook_corner(cardUV, phaseAndErosion.x);
    point.xy += (onCard - cardUV) * vec2(@card_width@, -@card_height@);
    cardUV = onCard;
  }
@end
  mat4 seen = modelViewMatrix;
  seen[3] = seen * vec4(particlePlace.xyz, 1.0);
@if variants
  vec3 toCamera = isOrthographic ? vec3(0.0, 0.0, 1.0) : -seen[3].xyz;
  member = flipbook_member(variant, particleLife.y, (toCamera * mat3(seen)).xz);
@end
  if (billboard) {
    vec3 pose = flipbook_pose(modelMatrix[0].xyz, modelMatrix[1].xyz, modelMatrix[2].xyz);
    pose = vec3(pose.xy * particlePlace.w, pose.z + particleLife.z);
    vec3 vertical = normalize(viewMatrix[1].xyz), foot = flipbook_facing(vec2(0.0), pose, vertical, float(upright));
    seen[0].xyz = flipbook_facing(vec2(1.0, 0.0), pose, vertical, float(upright)) - foot;
    seen[1].xyz = flipbook_facing(vec2(0.0, 1.0), pose, vertical, float(upright)) - foot;
    seen[3].xyz += foot;
  }
  seen[0].xyz *= varied.y;
  cardRight = normalize(vec3(seen[0].xy, billboard ? 0.0 : seen[0].z));
  cardUp = normalize(vec3(seen[1].xy, billboard ? 0.0 : seen[1].z));
  seenAt = (seen * vec4(point, 1.0)).xyz;
  gl_Position = projectionMatrix * vec4(seenAt, 1.0);
  #include <logdepthbuf_vertex>
}
