// Written by Flipbook. CC0: use it in any game, with no credit.
//
//     const effect = await createFlipbook();
//     scene.add(effect);
//     effect.update(deltaSeconds); // On each frame. A one-shot hides itself, and sends "ended".

import * as THREE from "three";

export const seconds = 0.04166667;
export const aspect = 1.0;
const loops = false;
const canBeLit = 2 > 0;
// Each of the card's corners: x and y in meters from the pivot, then u and v.
const corners = [[-32.0, 24.0, 0.0, 0.875], [-32.0, -24.0, 0.0, 0.125], [-24.0, -32.0, 0.125, 0.0], [20.0, -32.0, 0.8125, 0.0], [32.0, -20.0, 1.0, 0.1875], [32.0, 24.0, 1.0, 0.875], [24.0, 32.0, 0.875, 1.0], [-24.0, 32.0, 0.125, 1.0]];
// A bundler finds only a URL that is spelled out.
const files = {
  color: { url: new URL("./lit_color.png", import.meta.url), srgb: true },
  motion: { url: new URL("./lit_motion.png", import.meta.url), srgb: false },
  heat: { url: new URL("./lit_heat.png", import.meta.url), srgb: false },
  six_way_positive: { url: new URL("./lit_six_way_positive.png", import.meta.url), srgb: false },
  six_way_negative: { url: new URL("./lit_six_way_negative.png", import.meta.url), srgb: false },
};
const vertexShader = "// This flipbook's cells are evenly timed, and each fills the card.\nvec4 flipbook_place(float progress) {\n    return vec4(0.0, 0.0, 1.0, 1.0);\n}\n\nvec4 flipbook_follow(vec2 card, float progress) {\n    return vec4(card, progress, 1.0);\n}\n\n// Which member of a shared atlas to draw. `choice` counts actions and seeds; under 0, `chance`\n// picks one. `toward` is the way to the camera, as x and z in the effect's own space.\nfloat flipbook_variant(float choice, float chance, vec2 toward) {\n#if 1 > 1\n    float take = min(choice < 0.0 ? floor(chance * 1.0) : choice, 1.0 - 1.0);\n    return take * 1.0 + mod(floor(atan(toward.x, toward.y + 0.000001) / 6.2831853 * 1.0 + 0.5), 1.0);\n#else\n    return 0.0;\n#endif\n}\n\nuniform float phase, variant, chance;\nuniform bool billboard, upright, hasBakedMesh;\nflat varying float shownMember;\nvarying vec2 cardUV;\nvarying vec3 seenAt, cardRight, cardUp;\n\nvoid main() {\n  vec3 point = position;\n  cardUV = vec2(uv.x, 1.0 - uv.y);\n  if (hasBakedMesh) {\n    vec4 place = flipbook_place(phase);\n    vec2 onCard = place.xy + cardUV * place.zw;\n    point.xy += (onCard - cardUV) * vec2(64.0, -64.0);\n    cardUV = onCard;\n  }\n  mat4 seen = modelViewMatrix;\n  vec3 toCamera = isOrthographic ? vec3(0.0, 0.0, 1.0) : -seen[3].xyz;\n  shownMember = flipbook_variant(variant, chance, (toCamera * mat3(seen)).xz);\n  if (billboard) {\n    vec3 up = upright ? normalize(viewMatrix[1].xyz) : vec3(0.0, 1.0, 0.0);\n    seen[0].xyz = normalize(cross(up, vec3(0.0, 0.0, 1.0)) + vec3(0.0001, 0.0, 0.0)) * length(modelMatrix[0].xyz);\n    seen[1].xyz = up * length(modelMatrix[1].xyz);\n  }\n  cardRight = normalize(seen[0].xyz);\n  cardUp = normalize(seen[1].xyz);\n  seenAt = (seen * vec4(point, 1.0)).xyz;\n  gl_Position = projectionMatrix * vec4(seenAt, 1.0);\n}\n";
const fragmentShader = "#include <common>\n#include <lights_pars_begin>\n\n// Motion-vector flipbook playback, for GLSL ES 3.00, GLSL 3.30 and Godot.\n// Written by Flipbook. CC0: use it in any game, with no credit.\n//\n//     FlipbookMoment moment = flipbook_moment(book, motion_atlas, uv, phase);\n//     vec4 color = flipbook_premultiplied(book, flipbook_play(book, color_atlas, moment, false));\n//\n// UVs start at the top left, in the cell and in the atlas. Colors are linear.\n\nstruct Flipbook {\n    vec2 grid;\n    float cells;\n    float strength;\n    int motion_layout; // 0 single, 1 dual, 2 stagger\n    bool loops;\n    bool straight;\n};\n\nstruct FlipbookMoment {\n    vec2 uv;\n    vec2 next_uv;\n    vec2 cells;\n    float blend;\n    vec4 slopes;\n};\n\n// Widths are shares of the distance field's spread.\nstruct FlipbookEdge {\n    float softness;\n    float thickness;\n    float outline;\n    vec3 outline_color;\n    float glow;\n    vec3 glow_color;\n};\n\n// Recolors fire by its heat. At an amount of 0, the baked colors stay.\nstruct FlipbookRamp {\n    float amount;\n    vec3 cool;\n    vec3 warm;\n    vec3 hot;\n};\n\n// One pixel, before the game's lights. Directions are x right, y up and z toward the viewer.\nstruct FlipbookSurface {\n    vec4 color; // Its own light, premultiplied, and its opacity.\n    vec3 paint; // What it shows under an ambient light of 1, premultiplied.\n    vec3 positive; // Its share of that from the right, top and back. Or else its normal.\n    vec3 negative; // From the left, bottom and front.\n};\n\n// No variable below may share a name with a Godot uniform: Vulkan builds would read the uniform.\n\nvec3 flipbook_from_srgb(vec3 stored) {\n    vec3 curve = pow((max(stored, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));\n    return mix(stored / 12.92, curve, step(vec3(0.04045), stored));\n}\n\nvec3 flipbook_to_srgb(vec3 rays) {\n    vec3 shown = clamp(rays, vec3(0.0), vec3(1.0));\n    return mix(shown * 12.92, 1.055 * pow(shown, vec3(1.0 / 2.4)) - 0.055, step(vec3(0.0031308), shown));\n}\n\n// The mip level comes from the card's own UVs, so neither a warp nor a cell's border changes it.\n// It stops where a cell is 4 texels wide, and the lookup stays clear of the neighbor at that level.\nvec4 flipbook_read(sampler2D atlas, vec2 tiles, float tile, vec2 uv, vec4 slopes) {\n    vec2 size = vec2(textureSize(atlas, 0)) / tiles;\n    float texels = max(length(slopes.xy * size), length(slopes.zw * size));\n    float last = floor(log2(max(min(size.x, size.y), 4.0) / 4.0) + 0.001);\n    float level = clamp(log2(max(texels, 1.0)) - 0.01, 0.0, last);\n    vec2 coarse = size / exp2(ceil(level));\n    vec2 inset = min((0.5 + 1.5 * step(vec2(0.001), abs(coarse - round(coarse)))) / coarse, vec2(0.5));\n    float row = floor((tile + 0.5) / tiles.x);\n    vec2 corner = vec2(tile - row * tiles.x, row);\n    return textureLod(atlas, (corner + clamp(uv, inset, 1.0 - inset)) / tiles, level);\n}\n\n// A cell's vector, in cells, with Y down. In the dual layout, `back` picks the second pair.\nvec2 flipbook_vector(Flipbook book, sampler2D motion, float cell, bool back, vec2 uv, vec4 slopes) {\n    bool staggered = book.motion_layout == 2;\n    float tile = staggered ? floor(cell * 0.5 + 0.25) : cell;\n    vec2 tiles = vec2(book.grid.x, staggered ? ceil(book.grid.y * 0.5) : book.grid.y);\n    vec4 stored = flipbook_read(motion, tiles, tile, uv, slopes);\n    float second = staggered ? cell - 2.0 * tile : float(back);\n    return (mix(stored.xy, stored.zw, second) * 2.0 - 1.0) * vec2(book.strength, -book.strength);\n}\n\n// `progress` runs from 0 to 1 over the animation. Past that a loop repeats, and all else holds.\n// `start` is its first cell, which is 0 unless a set shares the atlas.\nFlipbookMoment flipbook_moment_from(Flipbook book, sampler2D motion, vec2 uv, float progress, float start) {\n    float steps = book.loops ? book.cells : book.cells - 1.0;\n    float place = (book.loops ? fract(progress) : clamp(progress, 0.0, 1.0)) * steps;\n    float cell = min(floor(place), steps - 1.0);\n    float next = start + (cell + 1.5 < book.cells ? cell + 1.0 : 0.0);\n    float t = place - cell;\n    cell += start;\n    vec4 slopes = vec4(dFdx(uv), dFdy(uv));\n    bool dual = book.motion_layout == 1;\n    vec2 leaving = flipbook_vector(book, motion, cell, false, uv, slopes);\n    vec2 arriving = flipbook_vector(book, motion, dual ? cell : next, dual, uv, slopes);\n    return FlipbookMoment(uv - t * leaving, uv + (1.0 - t) * arriving, vec2(cell, next), t, slopes);\n}\n\nFlipbookMoment flipbook_moment(Flipbook book, sampler2D motion, vec2 uv, float progress) {\n    return flipbook_moment_from(book, motion, uv, progress, 0.0);\n}\n\n// Plays the color atlas, or any other. Set `decode` where the GPU does not decode its sRGB.\nvec4 flipbook_play(Flipbook book, sampler2D atlas, FlipbookMoment moment, bool decode) {\n    vec4 first = flipbook_read(atlas, book.grid, moment.cells.x, moment.uv, moment.slopes);\n    vec4 second = flipbook_read(atlas, book.grid, moment.cells.y, moment.next_uv, moment.slopes);\n    if (decode) {\n        first.rgb = flipbook_from_srgb(first.rgb);\n        second.rgb = flipbook_from_srgb(second.rgb);\n    }\n    return mix(first, second, moment.blend);\n}\n\nvec4 flipbook_premultiplied(Flipbook book, vec4 color) {\n    return book.straight ? vec4(color.rgb * color.a, color.a) : color;\n}\n\n// Use this in place of flipbook_premultiplied with a distance field. `field` is its played red.\nvec4 flipbook_cut(Flipbook book, vec4 color, float field, float reach, vec2 uv, FlipbookEdge edge) {\n    float cover = clamp(max(max(color.r, color.g), max(color.b, color.a)), 0.000001, 1.0);\n    vec3 paint = book.straight ? color.rgb : color.rgb / cover;\n    float width = clamp(fwidth(uv.x) / reach + edge.softness, 0.000001, 2.0);\n    float outside = 1.0 - 2.0 * field;\n    float room = 1.0 - 0.5 * width;\n    float left = clamp(edge.thickness + 1.0, 0.0, 1.0);\n    float grown = min(edge.thickness * (1.0 + 0.5 * width), room);\n    float rim = min(grown + edge.outline * left, room);\n    float body = clamp(0.5 - (outside - grown) / width, 0.0, 1.0);\n    float alpha = clamp(0.5 - (outside - rim) / width, 0.0, 1.0);\n    float span = min(edge.glow * left, 1.0 - rim);\n    float halo = span > 0.0 ? clamp(1.0 - (outside - rim) / span, 0.0, 1.0) : 0.0;\n    vec3 light = edge.glow_color * halo * halo * (1.0 - alpha);\n    return vec4(paint * body + edge.outline_color * (alpha - body) + light, alpha);\n}\n\n// `heat` is that pass, as played. `share` is how much of `rays` the fire itself gives off.\nvec3 flipbook_recolored(vec3 rays, float heat, float share, FlipbookRamp ramp) {\n    vec3 hue = mix(mix(ramp.cool, ramp.warm, min(2.0 * heat, 1.0)), ramp.hot, max(2.0 * heat - 1.0, 0.0));\n    return mix(rays, hue * max(rays.r, max(rays.g, rays.b)), share * ramp.amount);\n}\n\n// Mixes the six baked lights for a light in the unit direction `toward`. It is exact on each axis.\nfloat flipbook_six_way(vec3 positive, vec3 negative, vec3 toward) {\n    vec3 along = vec3(toward.xy, -toward.z);\n    vec3 even = along * along;\n    vec3 odd = along * (0.8 + 0.2 * abs(along));\n    float root = max(dot(even + odd, sqrt(positive)) + dot(even - odd, sqrt(negative)), 0.0) * 0.5;\n    return root * root;\n}\n\n// For a target that blends sRGB values, where a bake assumes linear ones. Blended as\n// premultiplied, the result is exact over `backdrop`, which is sRGB, and near it elsewhere.\nvec4 flipbook_for_srgb_target(vec4 color, vec3 backdrop) {\n    float clear = 1.0 - color.a;\n    vec3 over_dark = flipbook_to_srgb(color.rgb + clear * 0.03);\n    vec3 over_light = flipbook_to_srgb(color.rgb + clear * 0.7);\n    vec3 range = flipbook_to_srgb(vec3(0.7)) - flipbook_to_srgb(vec3(0.03));\n    vec3 exact = flipbook_to_srgb(color.rgb + clear * flipbook_from_srgb(backdrop));\n    float shows = color.a > 0.0 ? dot((over_light - over_dark) / range, vec3(1.0 / 3.0)) : 1.0;\n    // No channel may show more of the backdrop than its exact value has room for.\n    vec3 most = (exact + 0.001) / (backdrop + 0.001);\n    shows = min(shows, min(most.r, min(most.g, most.b)));\n    return vec4(max(exact - shows * backdrop, vec3(0.0)), 1.0 - shows);\n}\n\n// Upload color, albedo and emission as sRGB, and no texture flipped.\nconst Flipbook BAKED = Flipbook(vec2(2.0, 1.0), 2.0, 0.006115528, 0, false, true);\n\nuniform sampler2D color_atlas;\nuniform sampler2D motion_atlas;\nuniform sampler2D heat_atlas;\nuniform sampler2D six_way_positive_atlas;\nuniform sampler2D six_way_negative_atlas;\n\n// This flipbook's cells are evenly timed, and each fills the card.\nvec4 flipbook_place(float progress) {\n    return vec4(0.0, 0.0, 1.0, 1.0);\n}\n\nvec4 flipbook_follow(vec2 card, float progress) {\n    return vec4(card, progress, 1.0);\n}\n\n// Which member of a shared atlas to draw. `choice` counts actions and seeds; under 0, `chance`\n// picks one. `toward` is the way to the camera, as x and z in the effect's own space.\nfloat flipbook_variant(float choice, float chance, vec2 toward) {\n#if 1 > 1\n    float take = min(choice < 0.0 ? floor(chance * 1.0) : choice, 1.0 - 1.0);\n    return take * 1.0 + mod(floor(atan(toward.x, toward.y + 0.000001) / 6.2831853 * 1.0 + 0.5), 1.0);\n#else\n    return 0.0;\n#endif\n}\n\n// With `lit`, the surface is for the game's lights to shade. Without, its color is all of it.\nFlipbookSurface flipbook_surface(\n        Flipbook book, vec2 card, float progress, float member, FlipbookEdge edge, FlipbookRamp ramp,\n        bool decode, bool lit) {\n    vec4 followed = flipbook_follow(card, progress);\n    FlipbookMoment moment = flipbook_moment_from(book, motion_atlas, followed.xy, followed.z, member * 2.0);\n    vec4 color = flipbook_play(book, color_atlas, moment, decode);\n#if 0\n    float field = flipbook_play(book, sdf_atlas, moment, false).r;\n    color = flipbook_cut(book, color, field, 0.125, followed.xy, edge);\n#else\n    color = flipbook_premultiplied(book, color);\n#endif\n    FlipbookSurface shown = FlipbookSurface(color, vec3(0.0), vec3(0.0), vec3(0.0));\n#if 2 == 2\n    if (lit) {\n        vec4 plus = max(flipbook_play(book, six_way_positive_atlas, moment, false), vec4(0.0));\n        vec4 minus = max(flipbook_play(book, six_way_negative_atlas, moment, false), vec4(0.0));\n        // A sky of 1 gives 4 pi in all: a sixth of it from each side, where a baked sun gave pi.\n        float sky = max(dot(plus.rgb + minus.rgb, vec3(4.0 / 6.0)), 0.0001);\n        float alpha = false ? color.a : plus.a;\n        shown = FlipbookSurface(\n            vec4(vec3(0.0, 0.0, 0.0) * minus.a, alpha), vec3(1.646126, 1.371803, 1.097456) * sky * alpha, plus.rgb / sky, minus.rgb / sky);\n    }\n#elif 2 == 1\n    if (lit) {\n        vec3 bump = (flipbook_play(book, normal_atlas, moment, false).rgb * 2.0 - 1.0) * vec3(1.0, 1.0, 1.0);\n        shown = FlipbookSurface(vec4(0.0, 0.0, 0.0, color.a), color.rgb, normalize(bump), vec3(0.0));\n#if 0\n        vec4 base = flipbook_play(book, albedo_atlas, moment, decode);\n        shown.color.a = false ? color.a : base.a;\n        shown.paint = base.rgb * shown.color.a;\n#endif\n#if 0\n        vec4 given = flipbook_play(book, emission_atlas, moment, decode);\n        shown.color.rgb = given.rgb * given.a * 1.0;\n#endif\n    }\n#endif\n#if 1\n    vec2 heat = flipbook_play(book, heat_atlas, moment, false).rg;\n    shown.color.rgb = flipbook_recolored(shown.color.rgb, heat.x, lit ? 1.0 : heat.y, ramp);\n#endif\n    shown.color *= followed.w;\n    shown.paint *= followed.w;\n    return shown;\n}\n\n// How many times its paint a surface shows, under a light that a white wall would show as 1.\nfloat flipbook_response(vec3 positive, vec3 negative, vec3 toward) {\n#if 2 == 2\n    return flipbook_six_way(positive, negative, toward);\n#else\n    return max(dot(positive, toward), 0.0);\n#endif\n}\n\n// One member of a shared atlas with no light on it, premultiplied and linear.\nvec4 flipbook_draw_member(Flipbook book, vec2 card, float phase, float member, FlipbookEdge edge) {\n    FlipbookRamp none = FlipbookRamp(0.0, vec3(0.0), vec3(0.0), vec3(0.0));\n    return flipbook_surface(book, card, phase, member, edge, none, false, false).color;\n}\n\n// The same for a flipbook that has an atlas of its own.\nvec4 flipbook_draw(Flipbook book, vec2 card, float phase, FlipbookEdge edge) {\n    return flipbook_draw_member(book, card, phase, 0.0, edge);\n}\n\nuniform float phase, fade, softness, thickness, outline, glow, recolor, softDistance, nearDistance;\nuniform vec3 tint, outlineColor, glowColor, coolColor, warmColor, hotColor, backdrop;\nuniform float fogDensity, fogNear, fogFar;\nuniform vec3 fogColor;\nuniform mat4 projectionMatrix;\nuniform sampler2D sceneDepth;\nflat varying float shownMember;\nvarying vec2 cardUV;\nvarying vec3 seenAt, cardRight, cardUp;\n\n#ifdef LIT\nvec3 lightOn(FlipbookSurface shown) {\n  mat3 card = mat3(cardRight, cardUp, cross(cardRight, cardUp));\n  vec3 total = ambientLightColor;\n  IncidentLight each;\n  #define ADD_LIGHT total += each.color * flipbook_response(shown.positive, shown.negative, each.direction * card);\n  #if NUM_DIR_LIGHTS > 0\n    for (int i = 0; i < NUM_DIR_LIGHTS; i++) { getDirectionalLightInfo(directionalLights[i], each); ADD_LIGHT }\n  #endif\n  #if NUM_POINT_LIGHTS > 0\n    for (int i = 0; i < NUM_POINT_LIGHTS; i++) { getPointLightInfo(pointLights[i], seenAt, each); ADD_LIGHT }\n  #endif\n  #if NUM_SPOT_LIGHTS > 0\n    for (int i = 0; i < NUM_SPOT_LIGHTS; i++) { getSpotLightInfo(spotLights[i], seenAt, each); ADD_LIGHT }\n  #endif\n  #if NUM_HEMI_LIGHTS > 0\n    for (int i = 0; i < NUM_HEMI_LIGHTS; i++) total += getHemisphereLightIrradiance(hemisphereLights[i], card[2]);\n  #endif\n  return shown.paint * total * RECIPROCAL_PI;\n}\n#endif\n\nfloat keptOfIt() {\n  float kept = fade;\n  if (nearDistance > 0.0 && !isOrthographic) kept *= smoothstep(0.25 * nearDistance, nearDistance, -seenAt.z);\n  // With no depth texture, three.js binds one of a single texel.\n  if (softDistance > 0.0 && textureSize(sceneDepth, 0).x > 1) {\n    float depth = 2.0 * texelFetch(sceneDepth, ivec2(gl_FragCoord.xy), 0).r - 1.0;\n    float behind = (projectionMatrix[3][2] - depth * projectionMatrix[3][3]) / (depth * projectionMatrix[2][3] - projectionMatrix[2][2]);\n    if (depth < 1.0) kept *= smoothstep(0.0, softDistance, seenAt.z - behind);\n  }\n  return kept;\n}\n\nvoid main() {\n  FlipbookEdge edge = FlipbookEdge(softness, thickness, outline, outlineColor, glow, glowColor);\n  FlipbookRamp ramp = FlipbookRamp(recolor, coolColor, warmColor, hotColor);\n  #ifdef LIT\n    FlipbookSurface shown = flipbook_surface(BAKED, cardUV, phase, shownMember, edge, ramp, false, true);\n    vec4 color = shown.color + vec4(lightOn(shown), 0.0);\n  #else\n    vec4 color = flipbook_surface(BAKED, cardUV, phase, shownMember, edge, ramp, false, false).color;\n  #endif\n  color *= vec4(tint, 1.0) * keptOfIt();\n  bool encodes = linearToOutputTexel(vec4(0.5)).r > 0.6;\n  #ifdef USE_FOG\n    #ifdef FOG_EXP2\n      float fog = 1.0 - exp(-fogDensity * fogDensity * seenAt.z * seenAt.z);\n    #else\n      float fog = smoothstep(fogNear, fogFar, -seenAt.z);\n    #endif\n    color.rgb = mix(color.rgb, (encodes ? flipbook_from_srgb(fogColor) : fogColor) * color.a, fog);\n  #endif\n  gl_FragColor = encodes ? flipbook_for_srgb_target(color, flipbook_to_srgb(backdrop)) : color;\n}\n";

async function load([kind, { url, srgb }]) {
  // An <img> would lose the color under transparent pixels, and may be color-managed.
  const loader = new THREE.ImageBitmapLoader();
  loader.setOptions({ premultiplyAlpha: "none", colorSpaceConversion: "none" });
  const texture = new THREE.Texture(await loader.loadAsync(url.href));
  texture.flipY = false;
  texture.colorSpace = srgb ? THREE.SRGBColorSpace : THREE.NoColorSpace;
  texture.needsUpdate = true;
  return [`${kind}_atlas`, texture];
}

let atlases;

// A material for any mesh. Set its `phase` uniform to time / seconds.
export async function loadFlipbook({ lit = false } = {}) {
  atlases ??= Promise.all(Object.entries(files).map(load));
  const values = {
    ...Object.fromEntries(await atlases),
    phase: 0,
    // In a shared atlas, the action and seed to show. Under 0, `chance` picks them.
    variant: -1,
    chance: 0,
    tint: new THREE.Color(1, 1, 1),
    fade: 1,
    billboard: false,
    upright: false,
    hasBakedMesh: false,
    // For soft edges, give it a DepthTexture of the opaque scene, as large as the target.
    sceneDepth: null,
    softDistance: 6.4,
    nearDistance: 25.6,
    recolor: 0,
    coolColor: new THREE.Color(0, 0.01, 1),
    warmColor: new THREE.Color(0.01, 0.32, 1),
    hotColor: new THREE.Color(0.69, 1, 1),
    softness: 0,
    thickness: 0,
    outline: 0,
    outlineColor: new THREE.Color(0, 0, 0),
    glow: 0,
    glowColor: new THREE.Color(1, 1, 1),
    // A canvas blends in sRGB. Set this to what is usually behind the effect, to correct for that.
    backdrop: new THREE.Color(0.03, 0.03, 0.03),
  };
  const isLit = lit && canBeLit;
  return new THREE.ShaderMaterial({
    uniforms: {
      ...THREE.UniformsUtils.merge([THREE.UniformsLib.fog, THREE.UniformsLib.lights]),
      ...Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }])),
    },
    defines: isLit ? { LIT: 1 } : {},
    lights: true,
    fog: true,
    transparent: true,
    premultipliedAlpha: true,
    depthWrite: false,
    side: THREE.DoubleSide,
    forceSinglePass: true,
    vertexShader,
    fragmentShader,
  });
}

function cardGeometry() {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.Float32BufferAttribute(corners.flatMap(([x, y]) => [x, y, 0]), 3));
  geometry.setAttribute("uv", new THREE.Float32BufferAttribute(corners.flatMap((corner) => corner.slice(2)), 2));
  geometry.setIndex(corners.slice(2).flatMap((_, index) => [0, index + 1, index + 2]));
  geometry.boundingSphere = new THREE.Sphere(new THREE.Vector3(), 45.25483);
  return geometry;
}

// A mesh of the effect's real size, which faces the camera and keeps its own time.
export async function createFlipbook({ lit = true, randomStart = loops } = {}) {
  const effect = new THREE.Mesh(cardGeometry(), await loadFlipbook({ lit }));
  const { phase, chance, billboard, upright, hasBakedMesh } = effect.material.uniforms;
  billboard.value = hasBakedMesh.value = true;
  upright.value = false;
  effect.play = () => {
    phase.value = randomStart ? Math.random() : 0;
    chance.value = Math.random();
    effect.visible = true;
  };
  effect.update = (delta) => {
    if (!effect.visible) return;
    phase.value += delta / seconds;
    if (loops) phase.value %= 1;
    if (phase.value <= 1) return;
    effect.visible = false;
    effect.dispatchEvent({ type: "ended" });
  };
  effect.play();
  return effect;
}
