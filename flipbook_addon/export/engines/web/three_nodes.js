// The flipbook for WebGPURenderer, on either of its back ends. It is used as the module for
// WebGLRenderer is, and has the same `uniforms`, but it needs no sceneDepth and no backdrop.
// Written by Flipbook. CC0: use it in any game, with no credit.

import * as THREE from "three/webgpu";
import * as TSL from "three/tsl";
import { cardWith, loadAtlases, settings } from @module@;

export { aspect, seconds, takeSeconds } from @module@;

const { dot, float, max, mix, select, smoothstep, vec2, vec3, vec4 } = TSL;

// Each reads the uniform of the material that is being drawn, so that all the cards share one shader.
const u = Object.fromEntries(Object.entries(settings()).map(([name, value]) => {
  const type = { number: "float", boolean: "bool" }[typeof value] ?? "color";
  return [name, TSL.materialReference(`uniforms.${name}.value`, type)];
}));

// The textures, once they are loaded.
const atlases = {};

PLAYER

function isPerspective() {
  return TSL.cameraProjectionMatrix[3].w.equal(0);
}

@if variants
function shownMember() {
  const seen = TSL.modelViewMatrix;
  const toCamera = select(isPerspective(), seen[3].xyz.negate(), vec3(0, 0, 1));
  return flipbook_member(u.variant, u.chance, vec2(dot(toCamera, seen[0].xyz), dot(toCamera, seen[2].xyz)));
}

@end
const depthCopies = {};

// A copy of the depth buffer must have its format, or nothing at all is drawn.
function depthBehind(renderer) {
  const target = renderer.getRenderTarget(), hasStencil = target?.stencilBuffer ?? renderer.stencil;
  const usual = renderer.reversedDepthBuffer ? THREE.FloatType : hasStencil ? THREE.UnsignedInt248Type : THREE.UnsignedIntType;
  const { type = usual, format = hasStencil ? THREE.DepthStencilFormat : THREE.DepthFormat } = target?.depthTexture ?? {};
  const copy = Object.assign(new THREE.DepthTexture(), { type, format });
  return (depthCopies[[type, format]] ??= TSL.viewportDepthTexture(TSL.screenUV, null, copy));
}

function keptOfIt(renderer) {
  const depth = TSL.positionView.z.negate();
  const gap = TSL.linearDepth(depthBehind(renderer)).sub(TSL.linearDepth()).mul(TSL.cameraFar.sub(TSL.cameraNear)).toVar();
  const soft = select(u.softDistance.greaterThan(0), smoothstep(0, u.softDistance, gap), 1);
  const isNear = isPerspective().and(u.nearDistance.greaterThan(0));
  return u.fade.mul(soft).mul(select(isNear, smoothstep(u.nearDistance.mul(0.25), u.nearDistance, depth), 1));
}

@if lighting
// The renderer gives this each of its lights, whatever their kinds.
class CardLighting extends THREE.LightingModel {
  constructor(paint, response) {
    super();
    Object.assign(this, { paint, response });
  }

  direct({ lightDirection, lightColor, reflectedLight }) {
    const toward = vec3(...[right, up, front].map((axis) => dot(lightDirection, axis)));
    reflectedLight.directDiffuse.addAssign(lightColor.mul(this.paint).mul(this.response(toward)));
  }

  indirect({ context }) {
    context.reflectedLight.indirectDiffuse.addAssign(context.irradiance.mul(this.paint));
  }
}

@end
// The renderer's fog takes a straight color, so the card is divided by this before it.
const weightOf = (alpha) => max(alpha, 0.004);

@if shrinks
// From the top left. On the exported mesh, it shrinks to what it shows.
const cardUV = TSL.Fn(() => {
  const own = TSL.uv().flipY().toVar();
  return mix(own, flipbook_corner(own, u.phase), float(u.hasBakedMesh));
});
@else
const cardUV = () => TSL.uv().flipY();
@end

// The card's right and up in the view, each as long as its scale.
const facingUp = select(u.upright, TSL.cameraViewMatrix[1].xyz.normalize(), vec3(0, 1, 0));
const axes = [facingUp.cross(vec3(0, 0, 1)).add(vec3(1e-4, 0, 0)).normalize(), facingUp].map((facing, n) => {
  const own = TSL.modelViewMatrix[n].xyz;
  return mix(own, facing.mul(own.length()), float(u.billboard));
});
const [right, up] = axes.map((axis) => TSL.varying(axis.normalize()));
const front = right.cross(up);

class FlipbookMaterial extends THREE.NodeMaterial {
  constructor(lights) {
    super();
    const uniforms = Object.fromEntries(Object.entries(settings()).map(([name, value]) => [name, { value }]));
    Object.assign(this, { uniforms, lights, normalNode: front, transparent: true, depthWrite: false });
    Object.assign(this, { side: THREE.DoubleSide, forceSinglePass: true, blending: THREE.CustomBlending });
    Object.assign(this, { blendSrc: THREE.OneFactor, blendDst: THREE.OneMinusSrcAlphaFactor });
  }

  setupPositionView() {
    const moved = cardUV().sub(TSL.uv().flipY()).mul(vec2(@card_width@, -@card_height@));
    const point = TSL.positionLocal.add(vec3(moved, 0));
    return TSL.modelViewMatrix.mul(vec4(0, 0, point.z, 1)).xyz.add(axes[0].mul(point.x)).add(axes[1].mul(point.y));
  }

  setupDiffuseColor({ renderer }) {
    const card = TSL.varying(cardUV());
@if variants
    const member = TSL.varying(shownMember()).round();
@end
@if lighting
    const shown = this.lights && flipbook_lit_surface(card, u.phase@and_member@);
    const color = (shown ? shown.result : flipbook_surface(card, u.phase@and_member@)).toVar();
@else
    const color = flipbook_surface(card, u.phase@and_member@).toVar();
@end
    const kept = keptOfIt(renderer).toVar();
    const alpha = color.a.mul(kept).toVar(), scale = u.tint.mul(kept).div(weightOf(alpha)).toVar();
    TSL.diffuseColor.assign(vec4(color.rgb.mul(scale), alpha));
@if lighting
    const response = (toward) => flipbook_response(@shown_shading@, toward);
    this._lighting = shown && new CardLighting(shown.paint.mul(scale).mul(1 / Math.PI).toVar(), response);
@end
  }

  setupOutgoingLight() {
    return vec3(0);
  }

  setupLightingModel() {
    return this._lighting;
  }

  setupLighting(builder) {
    return super.setupLighting(builder).add(TSL.diffuseColor.rgb);
  }

  setupOutput(builder, outputNode) {
    const fogged = super.setupOutput(builder, outputNode);
    return vec4(fogged.rgb.mul(weightOf(fogged.a)), fogged.a);
  }
}

// WebGPU may have fewer formats than WebGL.
async function loadForWebGpu() {
  const features = (await globalThis.navigator?.gpu?.requestAdapter())?.features;
  return loadAtlases((format) => features?.has(`texture-compression-${format.startsWith("astc") ? "astc" : "bc"}`) ?? true);
}

let loading;

// A material for any mesh. Set its `phase` uniform to time / seconds.
export async function loadFlipbook({ lit = false } = {}) {
  Object.assign(atlases, await (loading ??= loadForWebGpu()));
@if lighting
  return new FlipbookMaterial(lit);
@else
  return new FlipbookMaterial(false);
@end
}

// A mesh of the effect's real size, which faces the camera and keeps its own time.
export async function createFlipbook({ lit = @starts_lit@, randomStart } = {}) {
  return cardWith(await loadFlipbook({ lit }), randomStart);
}
