"""Real three.js draws the exported modules, from the same shots that godot_shots.gd reads."""

import os
import shutil
from pathlib import Path

from browser import page_of, pixels
from drawn import export

# Each one's class, and what it is given.
THREE_RENDERERS = {
    "webgl": ("WebGLRenderer", {"preserveDrawingBuffer": True}),
    "webgpu": ("WebGPURenderer", {}),
    "webgpu on webgl": ("WebGPURenderer", {"forceWebGL": True}),
}
PAGE = """<!doctype html><link rel="icon" href="data:,">
<script type="importmap">{"imports": {"three": "./three.BUILD.js", "three/webgpu": "./three.webgpu.js", "three/tsl": "./three.tsl.js"}}</script>
<script type="module">
import * as THREE from "three";
import { SunLight } from "./lights/SunLight.js";
let renderer;
window.start = async ([kind, options]) => {
  renderer = new THREE[kind](options);
  if (kind === "WebGLRenderer") {
    if (options.reversedDepthBuffer && !renderer.capabilities.reversedDepthBuffer) throw new Error("It is not reversed.");
    return "webgl";
  }
  await renderer.init();
  SunLight.registerNode((await import("./lights/SunLightNode.js")).SunLightNode);
  return renderer.backend.isWebGPUBackend ? "webgpu" : "webgpu on webgl";
};
// Only the extensions that a shot names can compress. With none, it falls back on the PNGs.
const { getExtension } = WebGL2RenderingContext.prototype;
const allowOnly = (wanted) => (WebGL2RenderingContext.prototype.getExtension = function (name) {
  return /compress/.test(name) && !wanted?.some((word) => name.includes(word)) ? null : getExtension.call(this, name);
});
const gray = (light) => new THREE.Color().setScalar(light);
const vector = (parts) => new THREE.Vector3(...parts);

window.draw = async ({ span = 1, eye = [0, 0, 2], target = [0, 0, 0], ...shot }) => {
  allowOnly(shot.compressed);
  await new Promise(requestAnimationFrame);
  const load = (name) => import("./" + shot.modules[name].map(encodeURIComponent).join("/"));
  const module = await load(shot.case);
  const scene = new THREE.Scene();
  const [near, far, half] = [0.01 * span, 10 * span, span / 2];
  const camera = shot.fov
    ? new THREE.PerspectiveCamera(shot.fov, 1, near, far)
    : new THREE.OrthographicCamera(-half, half, half, -half, near, far);
  camera.position.copy(vector(eye).multiplyScalar(span).add(vector(target)));
  camera.lookAt(vector(target));
  scene.background = gray(shot.gray);
  if (shot.fog) scene.fog = new THREE.FogExp2(gray(shot.gray), Math.sqrt(2 * shot.fog) / 2 / span);
  scene.add(new THREE.AmbientLight(0xffffff, Math.PI * (shot.ambient ?? 0)));
  if (shot.sun) scene.add(new (shot.cascaded ? SunLight : THREE.DirectionalLight)(0xffffff, Math.PI * shot.energy));
  if (shot.lamp) scene.add(new THREE.PointLight(0xffffff, Math.PI * shot.energy, 0, 1));
  if (shot.energy) scene.children.at(-1).position.copy(vector(shot.sun ?? shot.lamp).multiplyScalar(span));
  renderer.setSize(shot.size, shot.size);

  if (shot.row) {
    for (const [index, [name, phase]] of shot.row.entries()) {
      const card = await (await load(name)).createFlipbook();
      card.material.uniforms.phase.value = phase;
      scene.add(card.translateX(index + 0.5 - shot.row.length / 2));
    }
    renderer.render(scene, camera);
    return renderer.domElement.toDataURL();
  }
  if (module.createFlipbookSet) {
    const set = await module.createFlipbookSet();
    set.play(shot.action);
    set.update(shot.wait / 240);
    set.update(0, camera);
    renderer.render(scene.add(set), camera);
    return renderer.domElement.toDataURL();
  }
  const effect = shot.ownMesh
    ? new THREE.Mesh(new THREE.PlaneGeometry(1, 1), await module.loadFlipbook())
    : await module[{ burst: "createBurst", stream: "createStream" }[shot.system] ?? "createFlipbook"]();
  const { uniforms } = effect.material;
  if (shot.wall) {
    const paint = new THREE[shot.lit_wall ? "MeshLambertMaterial" : "MeshBasicMaterial"]({ color: gray(shot.gray) });
    scene.add(new THREE.Mesh(new THREE.PlaneGeometry(2 * span, 2 * span), paint).translateZ(-shot.wall * span));
  }
  if (shot.wall && uniforms.sceneDepth) {
    const opaque = new THREE.WebGLRenderTarget(shot.size, shot.size, { depthTexture: new THREE.DepthTexture() });
    renderer.setRenderTarget(opaque);
    renderer.render(scene, camera);
    renderer.setRenderTarget(null);
    uniforms.sceneDepth.value = opaque.depthTexture;
  }
  for (const [name, value] of Object.entries(shot.set ?? {})) uniforms[name.replace("_o", "O")].value = value;
  uniforms.backdrop?.value.copy(gray(shot.gray));
  if (shot.stop) effect.stop(shot.stop);
  if (!shot.wait) uniforms.phase.value = shot.phase;
  if (shot.wait || shot.lit_wall) effect.update((shot.wait ?? 0) / 240);
  effect.rotation.z = THREE.MathUtils.degToRad(shot.roll ?? 0);
  effect.scale.copy(vector(shot.scale ?? [1, 1, 1]));
  scene.add(effect);
  if (shot.postProcessed && THREE.RenderPipeline) new THREE.RenderPipeline(renderer, THREE.TSL.pass(scene, camera)).render();
  else renderer.render(scene, camera);
  const { calls, drawCalls = calls } = renderer.info.render;
  if (shot.system && drawCalls > 2) throw new Error(`It took ${drawCalls} draw calls.`); // One is the output's.
  return renderer.domElement.toDataURL();
};
</script>"""


def drawn_by_three(browser, folder, books, shots, renderer="webgl", **options):
    """Each shot names its `case` among `books`."""
    site, modules, (kind, given) = folder / "site", {}, THREE_RENDERERS[renderer]
    if not site.exists():
        shutil.copytree(build := Path(os.environ["THREE"]), site)
        shutil.copytree(build.with_name("examples") / "jsm/lights", site / "lights")
    for case, book in books.items():
        if not (site / case).exists():
            shutil.copytree(export(book, "web"), site / case)
        (name,) = (path.name for path in (site / case).glob("*.webgpu.js"))
        modules[case] = [case, name.replace(".webgpu", "") if renderer == "webgl" else name]
    (site / "index.html").write_text(
        PAGE.replace("BUILD", "module" if renderer == "webgl" else "webgpu")
    )
    with page_of(browser, site / "index.html", served=True) as page:
        assert page.evaluate("(how) => start(how)", [kind, given | options]) == renderer
        jobs = (shot | {"modules": modules} for shot in shots)
        return [pixels(page.evaluate("(shot) => draw(shot)", job)) for job in jobs]
