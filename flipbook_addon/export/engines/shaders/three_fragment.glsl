#include <common>
#include <lights_pars_begin>

@playback@

uniform float phase, fade, fireOpacity, softness, thickness, outline, glow, recolor, softDistance, nearDistance;
uniform vec3 tint, outlineColor, glowColor, coolColor, warmColor, hotColor, backdrop;
uniform float fogDensity, fogNear, fogFar;
uniform vec3 fogColor;
uniform mat4 projectionMatrix;
uniform sampler2D sceneDepth;
flat varying float shownMember;
varying vec2 cardUV;
varying vec3 seenAt, cardRight, cardUp;

#ifdef LIT
vec3 lightOn(FlipbookSurface shown) {
  mat3 card = mat3(cardRight, cardUp, cross(cardRight, cardUp));
  vec3 total = ambientLightColor;
  IncidentLight each;
  #define ADD_LIGHT total += each.color * flipbook_response(shown.positive, shown.negative, each.direction * card);
  #if NUM_DIR_LIGHTS > 0
    for (int i = 0; i < NUM_DIR_LIGHTS; i++) { getDirectionalLightInfo(directionalLights[i], each); ADD_LIGHT }
  #endif
  #if NUM_POINT_LIGHTS > 0
    for (int i = 0; i < NUM_POINT_LIGHTS; i++) { getPointLightInfo(pointLights[i], seenAt, each); ADD_LIGHT }
  #endif
  #if NUM_SPOT_LIGHTS > 0
    for (int i = 0; i < NUM_SPOT_LIGHTS; i++) { getSpotLightInfo(spotLights[i], seenAt, each); ADD_LIGHT }
  #endif
  #if NUM_HEMI_LIGHTS > 0
    for (int i = 0; i < NUM_HEMI_LIGHTS; i++) total += getHemisphereLightIrradiance(hemisphereLights[i], card[2]);
  #endif
  return shown.paint * total * RECIPROCAL_PI;
}
#endif

float keptOfIt() {
  float kept = fade;
  if (nearDistance > 0.0 && !isOrthographic) kept *= smoothstep(0.25 * nearDistance, nearDistance, -seenAt.z);
  // With no depth texture, three.js binds one of a single texel.
  if (softDistance > 0.0 && textureSize(sceneDepth, 0).x > 1) {
    float depth = 2.0 * texelFetch(sceneDepth, ivec2(gl_FragCoord.xy), 0).r - 1.0;
    float behind = (projectionMatrix[3][2] - depth * projectionMatrix[3][3]) / (depth * projectionMatrix[2][3] - projectionMatrix[2][2]);
    if (depth < 1.0) kept *= smoothstep(0.0, softDistance, seenAt.z - behind);
  }
  return kept;
}

void main() {
  FlipbookEdge edge = FlipbookEdge(softness, thickness, outline, outlineColor, glow, glowColor);
  FlipbookRamp ramp = FlipbookRamp(recolor, coolColor, warmColor, hotColor);
  #ifdef LIT
    FlipbookSurface shown = flipbook_surface(BAKED, cardUV, phase, shownMember, edge, ramp, fireOpacity, false, true);
    vec4 color = shown.color + vec4(lightOn(shown), 0.0);
  #else
    vec4 color = flipbook_surface(BAKED, cardUV, phase, shownMember, edge, ramp, fireOpacity, false, false).color;
  #endif
  color *= vec4(tint, 1.0) * keptOfIt();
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
