// Written by Flipbook. CC0: use it in any game, with no credit.
//
//     const effect = await createFlipbook();
//     scene.add(effect);
//     effect.update(deltaSeconds); // On each frame. A one-shot hides itself, and sends "ended".
//
// createBurst and createStream are used in the same way, and give many particles.
// This is for WebGLRenderer. The .webgpu.js module beside it is the same for WebGPURenderer.

import * as THREE from "three";

export const seconds = @seconds@;
// In a shared atlas, each action and seed has its own length.
export const takeSeconds = [@take_seconds@];
export const aspect = @aspect@;
const reach = @card_reach@;
const loops = @loops@;
// Each of the card's corners: x and y in meters from the pivot, then u and v.
const corners = @corners@;
// A bundler finds only a URL that is spelled out.
const files = {
  @files@
};
const vertexShader = `
@vertex@`;

const unlitShader = `
@fragment@`;
@if lighting

const litShader = `
@lit_fragment@`;
@end

// Each compressed format, and the WebGL extension that it needs.
const formats = {
  bc7: [THREE.RGBA_BPTC_Format, "EXT_texture_compression_bptc"],
  bc5: [THREE.RED_GREEN_RGTC2_Format, "EXT_texture_compression_rgtc"],
  astc4x4: [THREE.RGBA_ASTC_4x4_Format, "WEBGL_compressed_texture_astc"],
  astc6x6: [THREE.RGBA_ASTC_6x6_Format, "WEBGL_compressed_texture_astc"],
};

function formatsOfThisGpu() {
  const gl = (globalThis.document?.createElement("canvas") ?? new OffscreenCanvas(1, 1)).getContext("webgl2");
  const found = Object.keys(formats).filter((name) => gl?.getExtension(formats[name][1]));
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return found;
}

// These files are not supercompressed, so they need no transcoder.
async function loadKtx2(url, format) {
  const data = await new THREE.FileLoader().setResponseType("arraybuffer").loadAsync(url.href);
  const number = (place) => new DataView(data).getUint32(place, true);
  const mips = Array.from({ length: number(40) }, (_, level) => ({
    width: Math.max(number(20) >> level, 1),
    height: Math.max(number(24) >> level, 1),
    data: new Uint8Array(data, number(80 + 24 * level), number(88 + 24 * level)),
  }));
  return new THREE.CompressedTexture(mips, mips[0].width, mips[0].height, format);
}

async function loadPng(url) {
  // An <img> would lose the color under transparent pixels, and may be color-managed.
  const loader = new THREE.ImageBitmapLoader();
  loader.setOptions({ premultiplyAlpha: "none", colorSpaceConversion: "none" });
  return new THREE.Texture(await loader.loadAsync(url.href));
}

// `canUse` is given each compressed format that WebGL has here.
export function loadAtlases(canUse = () => true) {
  const usable = formatsOfThisGpu();
  return Promise.all(Object.entries(files).map(async ([kind, file]) => {
    const name = usable.find((each) => file[each] && canUse(each));
    const texture = await (name ? loadKtx2(file[name], formats[name][0]) : loadPng(file.png));
    texture.flipY = false;
    texture.colorSpace = file.srgb ? THREE.SRGBColorSpace : THREE.NoColorSpace;
    texture.needsUpdate = true;
    return [`${kind}_atlas`, texture];
  })).then(Object.fromEntries);
}

// The uniforms that both renderers' materials have, as they start.
export function settings() {
  return {
    phase: 0,
    // In a shared atlas, the action and seed to show. Under 0, `chance` picks them.
    variant: -1,
    chance: 0,
    putOut: 0, // How far stop() has got.
    tint: new THREE.Color(1, 1, 1),
    fade: 1,
    billboard: false,
    upright: false,
    hasBakedMesh: false,
    softDistance: @soft_distance@,
    nearDistance: @near_distance@,
    @settings@
  };
}

let atlases;

// A material for any mesh. Set its `phase` uniform to time / seconds.
export async function loadFlipbook({ lit = false, isCrowd = false } = {}) {
  atlases ??= loadAtlases();
  const values = {
    ...(await atlases),
    ...settings(),
    // For soft edges, give it a DepthTexture of the opaque scene, as large as the target.
    sceneDepth: null,
    // A canvas blends in sRGB. Set this to what is usually behind the effect, to correct for that.
    backdrop: new THREE.Color(0.03, 0.03, 0.03),
  };
  return new THREE.ShaderMaterial({
    uniforms: {
      ...THREE.UniformsUtils.merge([THREE.UniformsLib.fog, THREE.UniformsLib.lights]),
      ...Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }])),
    },
    defines: { KNOWS_SUNS: "sunLights" in THREE.UniformsLib.lights, IS_CROWD: isCrowd },
    lights: true,
    fog: true,
    transparent: true,
    premultipliedAlpha: true,
    depthWrite: false,
    side: THREE.DoubleSide,
    forceSinglePass: true,
    vertexShader,
@if lighting
    fragmentShader: lit ? litShader : unlitShader,
@else
    fragmentShader: unlitShader,
@end
  });
}

@effects@

@exports@
