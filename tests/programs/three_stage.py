"""Real three.js draws the exported modules, from the same shots that godot_shots.gd reads."""

import os
import shutil

from browser import page_of, pixels
from drawn import export

PAGE = """<!doctype html><link rel="icon" href="data:,">
<script type="importmap">{"imports": {"three": "./three.module.js"}}</script>
<script type="module">
import * as THREE from "three";
const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
// Only the extensions that a shot names can compress. With none, it falls back on the PNGs.
const { getExtension } = WebGL2RenderingContext.prototype;
const allowOnly = (wanted) => (WebGL2RenderingContext.prototype.getExtension = function (name) {
  return /compress/.test(name) && !wanted?.some((word) => name.includes(word)) ? null : getExtension.call(this, name);
});
const gray = (light) => new THREE.Color().setScalar(light);
const vector = (parts) => new THREE.Vector3(...parts);

window.draw = async ({ span = 1, eye = [0, 0, 2], target = [0, 0, 0], ...shot }) => {
  allowOnly(shot.compressed);
  const module = await import("./" + shot.module.map(encodeURIComponent).join("/"));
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
  if (shot.sun) scene.add(new THREE.DirectionalLight(0xffffff, Math.PI * shot.energy));
  if (shot.lamp) scene.add(new THREE.PointLight(0xffffff, Math.PI * shot.energy, 0, 1));
  if (shot.energy) scene.children.at(-1).position.copy(vector(shot.sun ?? shot.lamp).multiplyScalar(span));
  renderer.setSize(shot.size, shot.size);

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
    : await module.createFlipbook();
  const { uniforms } = effect.material;
  if (shot.wall) {
    const paint = new THREE.MeshBasicMaterial({ color: gray(shot.gray) });
    scene.add(new THREE.Mesh(new THREE.PlaneGeometry(2 * span, 2 * span), paint).translateZ(-shot.wall * span));
    const opaque = new THREE.WebGLRenderTarget(shot.size, shot.size, { depthTexture: new THREE.DepthTexture() });
    renderer.setRenderTarget(opaque);
    renderer.render(scene, camera);
    renderer.setRenderTarget(null);
    uniforms.sceneDepth.value = opaque.depthTexture;
  }
  for (const [name, value] of Object.entries(shot.set ?? {})) uniforms[name.replace("_o", "O")].value = value;
  uniforms.backdrop.value = gray(shot.gray);
  if (shot.wait) effect.update(shot.wait / 240);
  else uniforms.phase.value = shot.phase;
  effect.scale.copy(vector(shot.scale ?? [1, 1, 1]));
  renderer.render(scene.add(effect), camera);
  return renderer.domElement.toDataURL();
};
</script>"""


def drawn_by_three(browser, folder, books, shots):
    """Each shot names its `case` among `books`."""
    site, modules = folder / "site", {}
    shutil.copytree(os.environ["THREE"], site)
    for case, book in books.items():
        (module,) = shutil.copytree(export(book, "web"), site / case).glob("*.js")
        modules[case] = [case, module.name]
    (site / "index.html").write_text(PAGE)
    with page_of(browser, site / "index.html", served=True) as page:
        jobs = (shot | {"module": modules[shot["case"]]} for shot in shots)
        return [pixels(page.evaluate("(shot) => draw(shot)", job)) for job in jobs]
