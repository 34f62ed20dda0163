// The flipbook for WebGPURenderer, on either of its back ends. It is used as the module for
// WebGLRenderer is, and has the same `uniforms`, but it needs no sceneDepth and no backdrop.
// Written by Flipbook. CC0: use it in any game, with no credit.

import * as THREE from "three/webgpu";
import * as TSL from "three/tsl";
import { cardWith, loadAtlases, settings, systems, systemWith } from @module@;

export { aspect, seconds, systems, takeSeconds } from @module@;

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
function shownMember({ center, chance }) {
  const seen = TSL.modelViewMatrix;
  const toCamera = select(isPerspective(), center.negate(), vec3(0, 0, 1));
  return flipbook_member(u.variant, chance, vec2(dot(toCamera, seen[0].xyz), dot(toCamera, seen[2].xyz)));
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

function keptOfIt(renderer, isSoft) {
  const depth = TSL.positionView.z.negate();
  const gap = () => TSL.linearDepth(depthBehind(renderer)).sub(TSL.linearDepth()).mul(TSL.cameraFar.sub(TSL.cameraNear)).toVar();
  const soft = isSoft ? select(u.softDistance.greaterThan(0), smoothstep(0, u.softDistance, gap()), 1) : 1;
  const isNear = isPerspective().and(u.nearDistance.greaterThan(0));
  return u.fade.mul(soft).mul(select(isNear, smoothstep(u.nearDistance.mul(0.25), u.nearDistance, depth), 1));
}

@if lighting
// The renderer gives this each of its lights, whatever their kinds.
class CardLighting extends THREE.LightingModel {
  constructor(paint, response, axes) {
    super();
    Object.assign(this, { paint, response, axes });
  }

  direct({ lightDirection, lightColor, lightNode, reflectedLight }) {
@if has_fire
    if (lightNode?.light.decay === @lamp_decay@) return;
@end
    const toward = vec3(...this.axes.map((axis) => dot(lightDirection, axis)));
    reflectedLight.directDiffuse.addAssign(lightColor.mul(this.paint).mul(this.response(toward)));
  }

  indirect({ context }) {
    context.reflectedLight.indirectDiffuse.addAssign(context.irradiance.mul(this.paint));
  }
}

@end
// The renderer's fog takes a straight color, so the card is divided by this before it.
const weightOf = (alpha) => max(alpha, 0.004);

// What the vertex stage works out, for one card or for each particle of a crowd.
function placed(isCrowd) {
  const alone = { Place: vec4(0, 0, 0, 1), Life: vec4(u.phase, u.chance, 0, 0), Color: vec4(1) };
  const [place, life, color] = Object.entries(alone).map(([name, value]) => (isCrowd ? TSL.attribute(`particle${name}`, "vec4") : value));
  const varied = TSL.Fn(() => flipbook_varied(life.x, life.y))();
  const moment = isCrowd ? vec2(varied.x, TSL.Fn(() => flipbook_worn(life.w))()) : vec2(u.phase, u.putOut);
  const own = TSL.uv().flipY();
@if shrinks
  const card = mix(own, TSL.Fn(() => flipbook_corner(own.toVar(), moment.x.toVar()))(), float(u.hasBakedMesh));
@else
  const card = own;
@end
  const facing = (x, y) => TSL.Fn(() => {
    const pose = flipbook_pose(...[0, 1, 2].map((n) => TSL.modelWorldMatrix[n].xyz)).toVar();
    const turned = vec3(pose.xy.mul(place.w), pose.z.add(life.z)).toVar();
    return flipbook_facing(vec2(x, y), turned, TSL.cameraViewMatrix[1].xyz.normalize().toVar(), float(u.upright));
  })();
  const [foot, faces] = [facing(0, 0), float(u.billboard)];
  // The card's right and up in the view, each as long as its scale.
  const axes = [facing(1, 0), facing(0, 1)].map((tip, n) => mix(TSL.modelViewMatrix[n].xyz, tip.sub(foot), faces).mul(n ? 1 : varied.y));
  const center = TSL.modelViewMatrix.mul(vec4(place.xyz.add(vec3(0, 0, TSL.positionLocal.z)), 1)).xyz;
  const point = TSL.positionLocal.xy.add(card.sub(own).mul(vec2(@card_width@, -@card_height@)));
  const [right, up] = axes.map((axis) => TSL.varying(axis.mul(vec3(1, 1, faces.oneMinus())).normalize()));
  const front = right.cross(up);
  return {
    center,
    chance: life.y,
    position: center.add(foot.mul(faces)).add(axes[0].mul(point.x)).add(axes[1].mul(point.y)),
    axes: [right, up, front.mul(select(front.z.lessThan(0), -1, 1))],
    ...Object.fromEntries(Object.entries({ card, moment, color }).map(([name, value]) => [name, TSL.varying(value)])),
  };
}

const placings = [placed(false), placed(true)];

class FlipbookMaterial extends THREE.NodeMaterial {
  constructor(lights, isCrowd, isSoft) {
    super();
    const uniforms = Object.fromEntries(Object.entries(settings()).map(([name, value]) => [name, { value }]));
    Object.assign(this, { uniforms, lights, isCrowd, isSoft, normalNode: placings[+isCrowd].axes[2] });
    Object.assign(this, { transparent: true, depthWrite: false, side: THREE.DoubleSide, forceSinglePass: true });
    Object.assign(this, { blending: THREE.CustomBlending, blendSrc: THREE.OneFactor, blendDst: THREE.OneMinusSrcAlphaFactor });
  }

  setupPositionView() {
    return placings[+this.isCrowd].position;
  }

  setupDiffuseColor({ renderer }) {
    const own = placings[+this.isCrowd], { card, moment } = own;
@if variants
    const member = TSL.varying(TSL.Fn(() => shownMember(own))()).round();
@end
@if lighting
    const shown = this.lights && flipbook_lit_surface(card, moment.x@and_member@, moment.y);
    const color = (shown ? shown.result : flipbook_surface(card, moment.x@and_member@, moment.y)).toVar();
@else
    const color = flipbook_surface(card, moment.x@and_member@, moment.y).toVar();
@end
    const kept = keptOfIt(renderer, this.isSoft).mul(own.color.a).toVar();
    const alpha = color.a.mul(kept).toVar(), scale = u.tint.mul(own.color.rgb).mul(kept).div(weightOf(alpha)).toVar();
    TSL.diffuseColor.assign(vec4(color.rgb.mul(scale), alpha));
@if lighting
    const response = (toward) => flipbook_response(@shown_shading@, toward);
    this._lighting = shown && new CardLighting(shown.paint.mul(scale).mul(1 / Math.PI).toVar(), response, own.axes);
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
// Soft edges cost one copy of the depth buffer a frame.
export async function loadFlipbook({ lit = false, isCrowd = false, soft = settings().softDistance > 0 } = {}) {
  Object.assign(atlases, await (loading ??= loadForWebGpu()));
@if lighting
  return new FlipbookMaterial(lit, isCrowd, soft);
@else
  return new FlipbookMaterial(false, isCrowd, soft);
@end
}

@exports@
