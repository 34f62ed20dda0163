// Written by Flipbook. CC0: use it in any game, with no credit.
//
//     const effect = await createFlipbookSet();
//     scene.add(effect);
//     effect.play("Walk"); // If the set has actions.
//     effect.update(deltaSeconds, camera); // On each frame.

import * as THREE from "three";

export const actions = @actions@;
export const seeds = @seeds@;
export const views = @views@;
// Views count fastest, and actions slowest.
const modules = [
  @modules@
];

// `seed` and `view` may be left out, for a random seed and the side that the camera sees.
// View 0 is from the group's +Z. Other options go to each member's createFlipbook.
export async function createFlipbookSet({ action = actions[0], seed, view, ...options } = {}) {
  const members = await Promise.all(modules.map(async (load) => (await load()).createFlipbook(options)));
  const effect = Object.assign(new THREE.Group(), { view });
  let take = 0;

  function show(next) {
    effect.clear().add(next);
    effect.member = next;
  }

  function seenView(camera) {
    const toward = camera.isOrthographicCamera
      ? camera.getWorldDirection(new THREE.Vector3()).negate().add(effect.getWorldPosition(new THREE.Vector3()))
      : camera.getWorldPosition(new THREE.Vector3());
    const { x, z } = effect.worldToLocal(toward);
    return THREE.MathUtils.euclideanModulo(Math.round((Math.atan2(x, z) / (2 * Math.PI)) * views), views);
  }

  effect.play = (nextAction = action, nextSeed = seed) => {
    if (nextAction && !actions.includes(nextAction)) throw new Error(`There is no action '${nextAction}'.`);
    action = nextAction;
    take = Math.max(actions.indexOf(action), 0) * seeds + ((nextSeed ?? Math.floor(Math.random() * seeds)) % seeds);
    show(members[take * views + ((effect.view ?? 0) % views)]);
    effect.member.play();
  };
  effect.update = (delta, camera) => {
    const next = members[take * views + ((effect.view ?? (camera ? seenView(camera) : 0)) % views)];
    if (next !== effect.member) {
      next.material.uniforms.phase.value = effect.member.material.uniforms.phase.value;
      next.visible = effect.member.visible;
      show(next);
    }
    next.update(delta);
  };
  for (const member of members) member.addEventListener("ended", () => effect.dispatchEvent({ type: "ended" }));
  effect.play();
  return effect;
}
