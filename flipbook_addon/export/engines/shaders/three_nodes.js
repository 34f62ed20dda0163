// The flipbook for WebGPURenderer, on either of its back ends. It is used as the module for
// WebGLRenderer is, and has the same `uniforms`, but it needs no sceneDepth and no backdrop.
// Written by Flipbook. CC0: use it in any game, with no credit.

import * as THREE from "three/webgpu";
import * as TSL from "three/tsl";
import { cardWith, loadAtlases, settings } from @module@;

export { aspect, seconds, takeSeconds } from @module@;

const { clamp, dot, float, floor, max, min, mix, select, smoothstep, step, vec2, vec3, vec4 } = TSL;

const grid = [@columns@, @rows@], cells = @cells@, strength = @strength@, loops = @loops@;
const layout = ["single", "dual", "stagger"][@motion_layout@];
const straight = @straight@, bakedFire = @fire_opacity@;
const lighting = ["", "normal", "six-way"][@lighting@];
// When each cell shows, and its left, top, width and height on the card. Both are empty if all are alike.
const knots = @knot_list@;
const places = @place_list@;
// The fire's colors along its mask, in sRGB.
const fireRamp = @fire_stops@;

// Each reads the uniform of the material that is being drawn, so that all the cards share one shader.
const u = Object.fromEntries(Object.entries(settings()).map(([name, value]) => {
  const type = { number: "float", boolean: "bool" }[typeof value] ?? "color";
  return [name, TSL.materialReference(`uniforms.${name}.value`, type)];
}));

const brightest = (color) => max(color.r, max(color.g, color.b));
const table = (values, type) => TSL.array(values.map((each) => type(...[each].flat()))).toVar();

// The cell that shows, how far it is toward the next, and its place on the card.
function momentAt(phase) {
  const age = loops ? phase.fract() : phase.clamp(0, 1), steps = loops || @held@ ? cells : cells - 1;
  if (!knots.length) {
    const cell = min(floor(age.mul(steps)), steps - 1);
    return { cell, blend: age.mul(steps).sub(cell), place: vec4(0, 0, 1, 1) };
  }
  const times = table(knots, float), windows = table(places, vec4);
  let cell = float(0);
  for (let stride = 2 ** Math.floor(Math.log2(steps)); stride >= 1; stride /= 2) {
    const later = min(cell.add(stride), steps - 1);
    cell = mix(cell, later, step(times.element(later.toInt()), age)).toVar();
  }
  const ends = (values) => [values.element(cell.toInt()), values.element(cell.toInt().add(1))];
  const [start, end] = ends(times), blend = age.sub(start).div(end.sub(start));
  return { cell, blend, place: mix(...ends(windows), blend) };
}

function memberFor() {
  if (@variant_count@ === 1) return float(0);
  const seen = TSL.modelViewMatrix;
  const toCamera = select(isPerspective(), seen[3].xyz.negate(), vec3(0, 0, 1));
  const turns = TSL.atan(dot(toCamera, seen[0].xyz), dot(toCamera, seen[2].xyz).add(1e-6)).div(2 * Math.PI).add(1);
  const take = min(select(u.variant.lessThan(0), floor(u.chance.mul(@takes@)), u.variant), @takes@ - 1);
  return take.mul(@views@).add(floor(turns.mul(@views@).add(0.5)).mod(@views@));
}

function isPerspective() {
  return TSL.cameraProjectionMatrix[3].w.equal(0);
}

// It reads each atlas at the two cells that show, each moved along its vectors.
class Player {
  constructor(atlases, uv, cell, blend, member) {
    const next = select(cell.add(1.5).lessThan(cells), cell.add(1), 0);
    Object.assign(this, { atlases, blend, slopes: [uv.dFdx().toVar(), uv.dFdy().toVar()] });
    this.cells = [cell, next].map((each) => each.add(member.mul(@variant_cells@)).toVar());
    const leaving = this.vector(this.cells[0], 0, uv);
    const arriving = layout === "dual" ? this.vector(this.cells[0], 1, uv) : this.vector(this.cells[1], 0, uv);
    this.uvs = [uv.sub(leaving.mul(blend)).toVar(), uv.add(arriving.mul(blend.oneMinus())).toVar()];
  }

  // The mip level comes from the card's own UVs, and the lookup stays clear of the neighbor at that level.
  read(kind, tiles, tile, uv) {
    const atlas = this.atlases[`${kind}_atlas`];
    const sides = [atlas.image.width / tiles[0], atlas.image.height / tiles[1]], size = vec2(...sides);
    const texels = max(this.slopes[0].mul(size).length(), this.slopes[1].mul(size).length());
    const last = Math.floor(Math.log2(Math.max(Math.min(...sides), 4) / 4) + 0.001);
    const level = max(texels, 1).log2().sub(0.01).clamp(0, last);
    const coarse = size.div(level.ceil().exp2());
    const inset = min(step(0.001, coarse.sub(coarse.round()).abs()).mul(1.5).add(0.5).div(coarse), 0.5);
    const row = floor(tile.add(0.5).div(tiles[0]));
    const place = vec2(tile.sub(row.mul(tiles[0])), row).add(clamp(uv, inset, inset.oneMinus()));
    return TSL.texture(atlas, place.div(vec2(...tiles)), level).toVar();
  }

  vector(cell, pair, uv) {
    const isStaggered = layout === "stagger", tile = isStaggered ? floor(cell.mul(0.5).add(0.25)) : cell;
    const stored = this.read("motion", [grid[0], isStaggered ? Math.ceil(grid[1] / 2) : grid[1]], tile, uv);
    const chosen = mix(stored.xy, stored.zw, isStaggered ? cell.sub(tile.mul(2)) : float(pair));
    return chosen.mul(2).sub(1).mul(vec2(strength, -strength));
  }

  has(kind) {
    return `${kind}_atlas` in this.atlases;
  }

  play(kind, each = (texel) => texel) {
    return mix(...[0, 1].map((end) => each(this.read(kind, grid, this.cells[end], this.uvs[end]))), this.blend).toVar();
  }
}

// Fire that was baked opaque has lost its own alpha, and is told from smoke by its brightness.
function fireAlpha(color, baked, wanted) {
  const bright = min(brightest(color), 1);
  const fire = baked < 0.9
    ? bright.sub(color.a).div(Math.max(1 - baked, 0.1)).clamp(0, bright)
    : bright.mul(bright.div(max(max(color.a, bright), 1e-6)).pow4());
  return color.a.add(wanted.sub(baked).mul(fire)).clamp(0, 1);
}

function cutByField(color, field, uv) {
  const paint = straight ? color.rgb : color.rgb.div(max(brightest(color), color.a).clamp(1e-6, 1));
  const width = uv.x.fwidth().div(@spread@).add(u.softness).clamp(1e-6, 2);
  const outside = field.mul(2).oneMinus(), room = width.mul(0.5).oneMinus(), left = u.thickness.add(1).clamp(0, 1);
  const grown = min(u.thickness.mul(width.mul(0.5).add(1)), room), rim = min(grown.add(u.outline.mul(left)), room);
  const [body, alpha] = [grown, rim].map((edge) => edge.sub(outside).div(width).add(0.5).clamp(0, 1));
  const span = min(u.glow.mul(left), rim.oneMinus());
  const halo = outside.sub(rim).div(max(span, 1e-6)).oneMinus().clamp(0, 1).mul(step(1e-6, span));
  const light = u.glowColor.mul(halo.pow2().mul(alpha.oneMinus()));
  return vec4(paint.mul(body).add(u.outlineColor.mul(alpha.sub(body))).add(light), alpha);
}

function fireOf(mask) {
  const stops = table(fireRamp, vec3), place = mask.clamp(0, 0.99999).mul(fireRamp.length - 1);
  return TSL.sRGBTransferEOTF(mix(stops.element(place.toInt()), stops.element(place.toInt().add(1)), place.fract()));
}

// Each gives the pixel's own light and opacity, its paint, and how that answers a light from a direction.
function bySixWay(player, color) {
  const [plus, minus] = ["positive", "negative"].map((side) => max(player.play(`six_way_${side}`), 0).toVar());
  const sky = max(dot(plus.rgb.add(minus.rgb), vec3(4 / 6)), 1e-4), alpha = player.has("sdf") ? color.a : plus.a;
  let own = vec3(@glow_color@).mul(minus.a);
  if (player.has("glow")) own = player.play("glow").rgb.mul(@glow_range@);
  else if (fireRamp) own = player.play("six_way_negative", (texel) => fireOf(texel.a));
  const roots = [plus, minus].map((side) => side.rgb.div(sky).sqrt().toVar());
  function response(toward) {
    const along = toward.mul(vec3(1, 1, -1)), even = along.mul(along), odd = along.mul(along.abs().mul(0.2).add(0.8));
    return max(dot(even.add(odd), roots[0]).add(dot(even.sub(odd), roots[1])), 0).mul(0.5).pow2();
  }
  return { color: vec4(own, alpha), paint: vec3(@smoke_color@).mul(sky).mul(alpha), response };
}

function byNormal(player, color) {
  const normal = player.play("normal").rgb.mul(2).sub(1).mul(vec3(1, @green@, 1)).normalize().toVar();
  const base = player.has("albedo") && player.play("albedo"), given = player.has("emission") && player.play("emission");
  const alpha = base && !player.has("sdf") ? base.a : color.a;
  return {
    color: vec4(given ? given.rgb.mul(given.a).mul(@emission_range@) : vec3(0), alpha),
    paint: base ? base.rgb.mul(alpha) : color.rgb,
    response: (toward) => max(dot(normal, toward), 0),
  };
}

function surfaceOf(player, uv, isLit) {
  let color = player.play("color");
  if (player.has("sdf")) {
    const field = player.play("sdf");
    color = cutByField(color, field.r, uv).mul(@field_fades@ ? field.g : 1);
  } else {
    color = straight ? vec4(color.rgb.mul(color.a), color.a) : color;
    color = vec4(color.rgb, fireAlpha(color, bakedFire, u.fireOpacity));
  }
  const shown = isLit ? (lighting === "normal" ? byNormal : bySixWay)(player, color) : { color, paint: vec3(0) };
  if (isLit && @lit_fire_hides@) shown.color = vec4(shown.color.rgb, fireAlpha(shown.color, 0, u.fireOpacity));
  if (player.has("heat")) {
    const heat = player.play("heat"), twice = heat.r.mul(2);
    const hue = mix(mix(u.coolColor, u.warmColor, min(twice, 1)), u.hotColor, max(twice.sub(1), 0));
    const share = isLit ? u.recolor : u.recolor.mul(heat.g);
    shown.color = vec4(mix(shown.color.rgb, hue.mul(brightest(shown.color)), share), shown.color.a);
  }
  return shown;
}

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
  const ending = select(u.fadeOut.greaterThan(0), smoothstep(0, u.fadeOut, u.phase.oneMinus()), 1);
  return u.fade.mul(ending).mul(soft).mul(select(isNear, smoothstep(u.nearDistance.mul(0.25), u.nearDistance, depth), 1));
}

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

// The renderer's fog takes a straight color, so the card is divided by this before it.
const weightOf = (alpha) => max(alpha, 0.004);

// From the top left. On the exported mesh, it shrinks to the cell's own window.
const cardUV = TSL.Fn(() => {
  const { place } = momentAt(u.phase), own = TSL.uv().flipY();
  return mix(own, place.xy.add(own.mul(place.zw)), float(u.hasBakedMesh));
});

// The card's right and up in the view, each as long as its scale.
const facingUp = select(u.upright, TSL.cameraViewMatrix[1].xyz.normalize(), vec3(0, 1, 0));
const axes = [facingUp.cross(vec3(0, 0, 1)).add(vec3(1e-4, 0, 0)).normalize(), facingUp].map((facing, n) => {
  const own = TSL.modelViewMatrix[n].xyz;
  return mix(own, facing.mul(own.length()), float(u.billboard));
});
const [right, up] = axes.map((axis) => TSL.varying(axis.normalize()));
const front = right.cross(up);

class FlipbookMaterial extends THREE.NodeMaterial {
  constructor(atlases, lights) {
    super();
    const uniforms = Object.fromEntries(Object.entries(settings()).map(([name, value]) => [name, { value }]));
    Object.assign(this, { atlases, uniforms, lights, normalNode: front, transparent: true, depthWrite: false });
    Object.assign(this, { side: THREE.DoubleSide, forceSinglePass: true, blending: THREE.CustomBlending });
    Object.assign(this, { blendSrc: THREE.OneFactor, blendDst: THREE.OneMinusSrcAlphaFactor });
  }

  setupPositionView() {
    const moved = cardUV().sub(TSL.uv().flipY()).mul(vec2(@card_width@, -@card_height@));
    const point = TSL.positionLocal.add(vec3(moved, 0));
    return TSL.modelViewMatrix.mul(vec4(0, 0, point.z, 1)).xyz.add(axes[0].mul(point.x)).add(axes[1].mul(point.y));
  }

  setupDiffuseColor({ renderer }) {
    const { cell, blend, place } = momentAt(u.phase);
    const uv = TSL.varying(cardUV()).sub(place.xy).div(place.zw).toVar();
    const member = TSL.varying(memberFor()).round();
    const shown = surfaceOf(new Player(this.atlases, uv, cell, @held@ ? float(0) : blend, member), uv, this.lights);
    const inside = step(uv.sub(0.5).abs(), vec2(0.5)), kept = keptOfIt(renderer).mul(inside.x).mul(inside.y).toVar();
    const alpha = shown.color.a.mul(kept).toVar(), scale = u.tint.mul(kept).div(weightOf(alpha)).toVar();
    TSL.diffuseColor.assign(vec4(shown.color.rgb.mul(scale), alpha));
    this._lighting = new CardLighting(shown.paint.mul(scale).mul(1 / Math.PI).toVar(), shown.response);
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

let atlases;

// A material for any mesh. Set its `phase` uniform to time / seconds.
export async function loadFlipbook({ lit = false } = {}) {
  atlases ??= loadForWebGpu();
  return new FlipbookMaterial(await atlases, lit && lighting !== "");
}

// A mesh of the effect's real size, which faces the camera and keeps its own time.
export async function createFlipbook({ lit = @starts_lit@, randomStart } = {}) {
  return cardWith(await loadFlipbook({ lit }), randomStart);
}
