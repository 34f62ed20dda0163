function cardGeometry(geometry = new THREE.BufferGeometry()) {
  geometry.setAttribute("position", new THREE.Float32BufferAttribute(corners.flatMap(([x, y]) => [x, y, 0]), 3));
  geometry.setAttribute("uv", new THREE.Float32BufferAttribute(corners.flatMap((corner) => corner.slice(2)), 2));
  geometry.setIndex(corners.slice(2).flatMap((_, index) => [0, index + 1, index + 2]));
  geometry.boundingSphere = new THREE.Sphere(new THREE.Vector3(), 1.5 * reach);
  return geometry;
}

// The fire's own light, at even times: its color times its energy, and its x and y in meters.
const lampKeys = @lamp_keys@;

// Returns what makes the lamp show the mean of the fire at some phases, each with its weight.
function addLamp(effect) {
  // A burning card has this light baked in. It knows the lamp by its decay, and leaves it out.
  const lamp = new THREE.PointLight(0xffffff, 0, @lamp_range@, @lamp_decay@);
  const { tint, fade, erosion, gradient, warmColor } = effect.material.uniforms;
  effect.add((effect.light = lamp));
  return (moments) => {
    const [rays, center] = [new THREE.Vector3(), new THREE.Vector3()];
    for (const [phase, weight] of moments) {
      const place = THREE.MathUtils.clamp(loops ? phase % 1 : phase, 0, 0.9999) * (lampKeys.length - 1);
      const [before, after] = lampKeys.slice(Math.floor(place));
      const key = before.map((part, n) => THREE.MathUtils.lerp(part, after[n], place % 1));
      const own = new THREE.Vector3(...key).multiplyScalar(weight);
      center.lerp(new THREE.Vector3(key[3], key[4], 0), own.length() / (rays.add(own).length() + 1e-6));
    }
    const energy = Math.max(...rays, 1e-6);
    lamp.color.setFromVector3(rays.divideScalar(energy)).lerp(warmColor.value, gradient.value).multiply(tint.value);
    lamp.intensity = Math.PI * energy * fade.value * (1 - erosion.value) * Math.abs(effect.scale.y);
    lamp.position.copy(center);
  };
}

function facingMesh(geometry, material, light) {
  const effect = new THREE.Mesh(geometry, material);
  const { billboard, upright, hasBakedMesh } = material.uniforms;
  billboard.value = hasBakedMesh.value = true;
  upright.value = @stands@;
  // Fire is drawn after smoke, so that the smoke over it stays behind from any height.
  effect.renderOrder = lampKeys.length ? 1 : 0;
  return [effect, light && lampKeys.length ? addLamp(effect) : () => {}];
}

function end(effect) {
  effect.visible = false;
  effect.dispatchEvent({ type: "ended" });
}

export function cardWith(material, { randomStart = loops, light = true } = {}) {
  const [effect, showLamp] = facingMesh(cardGeometry(), material, light);
  const { phase, variant, chance, putOut } = material.uniforms;
  let putOutRate = 0;
  // A loop that was put out grows back, as quickly as it went.
  effect.play = () => {
    phase.value = randomStart ? Math.random() : 0;
    chance.value = Math.random();
    putOut.value *= loops;
    putOutRate = -Math.abs(putOutRate);
    effect.visible = true;
  };
  effect.stop = (within = 0.6) => (putOutRate = 1 / Math.max(within, 0.001));
  effect.update = (delta) => {
    if (!effect.visible) return;
    const take = variant.value < 0 ? chance.value * takeSeconds.length : variant.value;
    phase.value += delta / takeSeconds[Math.min(Math.floor(take), takeSeconds.length - 1)];
    if (loops) phase.value %= 1;
    putOut.value = THREE.MathUtils.clamp(putOut.value + delta * putOutRate, 0, 1);
    showLamp([[phase.value, 1 - putOut.value]]);
    if (phase.value > 1 || putOut.value === 1) end(effect);
  };
  effect.play();
  return effect;
}

// Lengths are in meters, times in seconds and angles in degrees. An option can replace any of them.
export const systems = {
  @systems@
};

// Each particle takes a random fraction of these numbers, from this least one up to 1.
const least = @least@;

function newParticle(how, birth) {
  const { randFloat, randFloatSpread, degToRad } = THREE.MathUtils;
  const lean = how.isFlat ? Math.PI / 2 : Math.acos(randFloat(Math.cos(degToRad(how.spread)), 1));
  const start = new THREE.Vector3().randomDirection().multiplyScalar(how.radius * Math.cbrt(Math.random()));
  return {
    birth,
    lifetime: how.lifetime * randFloat(least.lifetime, 1),
    start: start.setY(how.isFlat ? 0 : start.y),
    direction: new THREE.Vector3().setFromSphericalCoords(1, lean, randFloatSpread(2 * Math.PI)),
    speed: how.speed * randFloat(least.speed, 1),
    damping: how.damping * randFloat(least.damping, 1),
    scale: how.scale * randFloat(least.scale, 1),
    roll: degToRad(randFloatSpread(2 * how.roll)),
    spin: degToRad(randFloatSpread(2 * how.spin)),
    chance: Math.random(),
    color: new THREE.Color(1, 1, 1),
    opacity: 1,
  };
}

// Each of its `particles` has a `color` and an `opacity` that a game may change.
export function systemWith(material, { light = true, ...how }) {
  const geometry = cardGeometry(new THREE.InstancedBufferGeometry());
  const attributes = ["particlePlace", "particleLife", "particleColor"].map((name) => {
    geometry.setAttribute(name, new THREE.InstancedBufferAttribute(new Float32Array(4 * how.amount), 4));
    return geometry.getAttribute(name);
  });
  const travel = (how.speed + (how.lift * how.lifetime) / 2) * how.lifetime;
  geometry.boundingSphere.radius = how.radius + travel + 1.5 * reach * how.scale * Math.max(how.growth, 1);
  const [effect, showLamp] = facingMesh(geometry, material, light);
  material.uniforms.variety.value = 1;
  if (loops) material.uniforms.fadeOut.value = @loop_ending@;
  const gap = (how.lifetime * (1 - how.explosiveness)) / how.amount;
  let time, born, last;

  effect.play = () => {
    [time, born, last] = [0, 0, how.explosiveness ? how.amount : Infinity];
    effect.particles = [];
    effect.visible = true;
    effect.update(0);
  };
  effect.stop = () => (last = born);
  effect.update = (delta) => {
    if (!effect.visible) return;
    time += delta;
    const due = Math.min(Math.floor(time / (gap + 1e-9)) + 1, last);
    for (born = Math.max(born, due - how.amount); born < due; born++) effect.particles.push(newParticle(how, born * gap));
    effect.particles = effect.particles.filter((each) => time - each.birth < each.lifetime).slice(-how.amount);
    const moments = effect.particles.map((each, index) => {
      const lived = time - each.birth, age = lived / each.lifetime, moving = Math.min(lived, each.speed / each.damping || 0);
      const place = each.start.clone().addScaledVector(each.direction, (each.speed - (each.damping * moving) / 2) * moving);
      const phase = (age * how.lifetime) / seconds;
      attributes[0].setXYZW(index, place.x, place.y + (how.lift * lived * lived) / 2, place.z, each.scale * (1 + (how.growth - 1) * age));
      attributes[1].setXYZW(index, phase, each.chance, each.roll + each.spin * lived, age);
      attributes[2].setXYZW(index, ...each.color, each.opacity * Math.min(10 * age, 1));
      return [phase, (how.brightness / how.amount) * (loops ? 2 * (1 - age) : 1)];
    });
    for (const each of attributes) each.needsUpdate = true;
    geometry.instanceCount = moments.length;
    showLamp(moments);
    if (born >= last && !moments.length) end(effect);
  };
  effect.play();
  return effect;
}
