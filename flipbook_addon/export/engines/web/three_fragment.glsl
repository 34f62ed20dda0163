#include <common>
#include <lights_pars_begin>
#include <logdepthbuf_pars_fragment>


@samplers@
@controls@
uniform float fade, softDistance, nearDistance;
uniform vec3 tint, backdrop;
uniform float fogDensity, fogNear, fogFar;
uniform vec3 fogColor;
uniform mat4 projectionMatrix;
uniform sampler2D sceneDepth;
@if variants
flat varying float member;
@end
flat varying vec2 phaseAndErosion;
varying vec2 cardUV;
varying vec3 seenAt, cardRight, cardUp;
varying vec4 ownColor;

PLAYER

@if lit
vec3 lightWith(@shading_parameters@) {
  vec3 front = cross(cardRight, cardUp);
  mat3 card = mat3(cardRight, cardUp, faceforward(front, isOrthographic ? vec3(0.0, 0.0, -1.0) : seenAt, front));
  vec3 total = ambientLightColor;
  IncidentLight each;
  #define ADD_LIGHT total += each.color * flipbook_response(@shading@, each.direction * card);
  #ifdef KNOWS_SUNS
    #if NUM_SUN_LIGHTS > 0
      for (int i = 0; i < NUM_SUN_LIGHTS; i++) { getSunLightInfo(sunLights[i], each); ADD_LIGHT }
    #endif
  #endif
  #if NUM_DIR_LIGHTS > 0
    for (int i = 0; i < NUM_DIR_LIGHTS; i++) { getDirectionalLightInfo(directionalLights[i], each); ADD_LIGHT }
  #endif
  #if NUM_POINT_LIGHTS > 0
    for (int i = 0; i < NUM_POINT_LIGHTS; i++) {
@if has_fire
      if (pointLights[i].decay == @lamp_decay@) continue;
@end
      getPointLightInfo(pointLights[i], seenAt, each);
      ADD_LIGHT
    }
  #endif
  #if NUM_SPOT_LIGHTS > 0
    for (int i = 0; i < NUM_SPOT_LIGHTS; i++) { getSpotLightInfo(spotLights[i], seenAt, each); ADD_LIGHT }
  #endif
  #if NUM_HEMI_LIGHTS > 0
    for (int i = 0; i < NUM_HEMI_LIGHTS; i++) total += getHemisphereLightIrradiance(hemisphereLights[i], card[2]);
  #endif
  return total * RECIPROCAL_PI;
}
@end

float viewZOf(float stored) {
  #ifdef USE_LOGARITHMIC_DEPTH_BUFFER
    if (!isOrthographic) return 1.0 - exp2(2.0 * stored / logDepthBufFC);
  #endif
  #ifdef USE_REVERSED_DEPTH_BUFFER
    float depth = stored;
  #else
    float depth = 2.0 * stored - 1.0;
  #endif
  return (projectionMatrix[3][2] - depth * projectionMatrix[3][3]) / (depth * projectionMatrix[2][3] - projectionMatrix[2][2]);
}

float keptOfIt() {
  float kept = fade * ownColor.a;
  if (nearDistance > 0.0 && !isOrthographic) kept *= smoothstep(0.25 * nearDistance, nearDistance, -seenAt.z);
  // With no depth texture, three.js binds one of a single texel.
  if (softDistance > 0.0 && textureSize(sceneDepth, 0).x > 1) {
    float stored = texelFetch(sceneDepth, ivec2(gl_FragCoord.xy), 0).r;
    if (stored > 0.0 && stored < 1.0) kept *= smoothstep(0.0, softDistance, seenAt.z - viewZOf(stored));
  }
  return kept;
}

void main() {
  #include <logdepthbuf_fragment>
@if lit
  vec3 paint;
  @shading_variables@
  vec4 color = flipbook_lit_surface(cardUV, phaseAndErosion.x@and_member@, phaseAndErosion.y, paint, @shading@);
  color.rgb += paint * lightWith(@shading@);
@else
  vec4 color = flipbook_surface(cardUV, phaseAndErosion.x@and_member@, phaseAndErosion.y);
@end
  color *= vec4(tint * ownColor.rgb, 1.0) * keptOfIt();
  bool encodes = linearToOutputTexel(vec4(0.5)).r > 0.6;
  #ifdef USE_FOG
    #ifdef FOG_EXP2
      float fog = 1.0 - exp(-fogDensity * fogDensity * seenAt.z * seenAt.z);
    #else
      float fog = smoothstep(fogNear, fogFar, -seenAt.z);
    #endif
    color.rgb = mix(color.rgb, (encodes ? flipbook_from_srgb(fogColor) : fogColor) * color.a, fog);
  #endif
  gl_FragColor = encodes ? flipbook_for_srgb_target(color, flipbook_to_srgb(backdrop)) : color;
}
