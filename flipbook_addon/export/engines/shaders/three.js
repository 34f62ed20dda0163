// Written by Flipbook. CC0: use it in any game, with no credit.
//
//     const material = await loadFlipbook();
//     scene.add(new THREE.Mesh(new THREE.PlaneGeometry(aspect, 1), material));
//     material.uniforms.phase.value = time / seconds; // On each frame.

import * as THREE from "three";

export const seconds = @seconds@;
export const aspect = @aspect@;
const files = @files@;
const playback = @playback@;

async function load(kind) {
  // An <img> would lose the color under transparent pixels, and may be color-managed.
  const loader = new THREE.ImageBitmapLoader();
  loader.setOptions({ premultiplyAlpha: "none", colorSpaceConversion: "none" });
  const url = new URL(encodeURIComponent(files[kind]), import.meta.url);
  const texture = new THREE.Texture(await loader.loadAsync(url.href));
  texture.flipY = false;
  texture.colorSpace = kind === "color" ? THREE.SRGBColorSpace : THREE.NoColorSpace;
  texture.needsUpdate = true;
  return texture;
}

export async function loadFlipbook() {
  const [color, motion, sdf] = await Promise.all(Object.keys(files).map(load));
  const uniforms = {
    color_atlas: color,
    motion_atlas: motion,
    sdf_atlas: sdf ?? color,
    phase: 0,
    tint: new THREE.Color(1, 1, 1),
    fade: 1,
    softness: 0,
    thickness: 0,
    outline: 0,
    outlineColor: new THREE.Color(0, 0, 0),
    glow: 0,
    glowColor: new THREE.Color(1, 1, 1),
    // A canvas blends in sRGB. Set this to what is usually behind the effect, to correct for that.
    backdrop: new THREE.Color(0.03, 0.03, 0.03),
  };
  return new THREE.ShaderMaterial({
    uniforms: Object.fromEntries(Object.entries(uniforms).map(([name, value]) => [name, { value }])),
    transparent: true,
    premultipliedAlpha: true,
    depthWrite: false,
    side: THREE.DoubleSide,
    vertexShader: `
      varying vec2 cellUV;
      void main() {
        cellUV = vec2(uv.x, 1.0 - uv.y);
        gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      }`,
    fragmentShader: `${playback}
      varying vec2 cellUV;
      uniform float phase, fade, softness, thickness, outline, glow;
      uniform vec3 tint, outlineColor, glowColor, backdrop;
      void main() {
        FlipbookEdge edge = FlipbookEdge(softness, thickness, outline, outlineColor, glow, glowColor);
        vec4 color = flipbook_draw(BAKED, cellUV, phase, edge) * vec4(tint, 1.0) * fade;
        bool encodes = linearToOutputTexel(vec4(0.5)).r > 0.6;
        gl_FragColor = encodes ? flipbook_for_srgb_target(color, flipbook_to_srgb(backdrop)) : color;
      }`,
  });
}
