const [view, arrows] = ["view", "arrows"].map(byId);
const pane = [Math.min(bake.aspect, 1), Math.min(1 / bake.aspect, 1)].map((s) => Math.round(384 * s));
const PLAYERS = ["No Blending", "Cross-Fade", "Motion Vectors", ...(bake.truth ? ["True Frames"] : [])];
if (bake.truth?.unkeyed) PLAYERS.push("Source");
const [SHIPS, TRUTH, SOURCE] = [2, 3, 4];
let columns = PLAYERS.length;

// A narrow screen gets two players to a row.
function layOut() {
  columns = document.body.clientWidth < 640 ? 2 : PLAYERS.length;
  const rows = Math.ceil(PLAYERS.length / columns);
  byId("stage").style.maxWidth = `${columns * pane[0]}px`;
  byId("labels").style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  for (const canvas of [view, arrows]) [canvas.width, canvas.height] = [columns * pane[0], rows * pane[1]];
}

// A player's top left corner on the canvas.
const cornerOf = (index) => [(index % columns) * pane[0], Math.floor(index / columns) * pane[1]];

async function unpack(text) {
  const response = await fetch(`data:application/octet-stream;base64,${text}`);
  return new Response(response.body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

async function upload(gl, program, [kind, { width, height, floats, srgb, data }], unit) {
  if (Math.max(width, height) > gl.getParameter(gl.MAX_TEXTURE_SIZE)) {
    throw new Error(`This GPU cannot load a ${width} x ${height} texture.`);
  }
  const pixels = new (floats ? Uint16Array : Uint8Array)(await unpack(data));
  const format = floats ? gl.RGBA16F : srgb ? gl.SRGB8_ALPHA8 : gl.RGBA8;
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texImage2D(gl.TEXTURE_2D, 0, format, width, height, 0, gl.RGBA, floats ? gl.HALF_FLOAT : gl.UNSIGNED_BYTE, pixels);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  gl.uniform1i(gl.getUniformLocation(program, `${kind}_atlas`), unit);
}

async function uploadFrames(gl, data, unit) {
  const { width = 1, height = 1, times = [0] } = data ? bake.truth : {};
  const pixels = data ? new Uint8Array(await unpack(data)) : null;
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D_ARRAY, gl.createTexture());
  gl.texImage3D(gl.TEXTURE_2D_ARRAY, 0, gl.SRGB8_ALPHA8, width, height, times.length, 0, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  for (const side of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D_ARRAY, side, gl.CLAMP_TO_EDGE);
}

const VERTEX = `#version 300 es
  out vec2 card_uv;
  void main() {
    card_uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(card_uv.x * 2.0 - 1.0, 1.0 - card_uv.y * 2.0, 0.0, 1.0);
  }`;
function compile(gl) {
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, bake.shader]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader));
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  return program;
}

// Each arrow is the motion over one step, ending in a dot. Its dark outline shows on any color.
function drawArrows(vectors) {
  const pen = arrows.getContext("2d");
  const [left, top] = cornerOf(SHIPS);
  pen.beginPath();
  for (let y = 8; y < pane[1]; y += 16) {
    for (let x = 8; x < pane[0]; x += 16) {
      const at = 4 * ((pane[1] - 1 - y) * pane[0] + x);
      if (!vectors[at + 2]) continue;
      const [right, down] = [0, 1].map((k) => (vectors[at + k] / 127.5 - 1) * bake.strength * pane[k]);
      pen.moveTo(left + x, top + y);
      pen.lineTo(left + x + right, top + y + down);
      pen.rect(left + x + right - 1, top + y + down - 1, 2, 2);
    }
  }
  for (const [color, width] of [["#000", 3.5], ["#5dff8f", 1.5]]) {
    [pen.strokeStyle, pen.lineWidth] = [color, width];
    pen.stroke();
  }
}

// Returns what draws every player. Its `truth` is the true frame to show, if there is one.
async function startPlayers() {
  const gl = view.getContext("webgl2", { antialias: false, preserveDrawingBuffer: true });
  if (!gl) throw new Error("This browser has no WebGL 2, which playback needs.");
  const program = compile(gl);
  const atlases = Object.entries(bake.textures);
  await Promise.all(atlases.map((entry, unit) => upload(gl, program, entry, unit)));
  await uploadFrames(gl, bake.truth?.data, atlases.length);
  await uploadFrames(gl, bake.truth?.unkeyed, atlases.length + 1);
  const place = (name) => gl.getUniformLocation(program, name);

  function boxOf(index) {
    const [left, top] = cornerOf(index);
    return [left, view.height - top - pane[1], ...pane];
  }

  return ({ position, truth, around, lit, sun, withVectors, inCrowd, sliders }) => {
    function drawPane(index, asVectors = false) {
      gl.viewport(...boxOf(index));
      gl.uniform1f(place("phase"), phaseAt(index ? position : Math.floor(position)));
      gl.uniform1f(place("follow"), index === SHIPS ? 1 : 0);
      gl.uniform1f(place("true_frame"), index >= TRUTH ? (truth?.index ?? -2) : -1);
      gl.uniform1i(place("truth"), atlases.length + (index === SOURCE));
      const particles = inCrowd && index === SHIPS ? crowdAt(phaseAt(position)) : ALONE;
      gl.uniform1i(place("particles"), particles.length);
      gl.uniform3fv(place("places"), particles.flatMap((each) => each.place));
      gl.uniform4fv(place("lives"), particles.flatMap((each) => each.life));
      for (const [name, value] of sliders) gl.uniform1f(place(name), index === SHIPS ? value : 0);
      gl.uniform1i(place("as_vectors"), asVectors);
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    }

    const { backdrop, ambient } = around;
    const vectors = { backdrop, squares: around.squares ?? backdrop, ambient, sun, sunlight: Array(3).fill(around.sun) };
    for (const [name, value] of Object.entries(vectors)) gl.uniform3fv(place(name), value);
    gl.uniform1i(place("lit"), lit);
    arrows.getContext("2d").clearRect(0, 0, arrows.width, arrows.height);
    if (withVectors) {
      const stored = new Uint8Array(4 * pane[0] * pane[1]);
      drawPane(SHIPS, true);
      gl.readPixels(...boxOf(SHIPS), gl.RGBA, gl.UNSIGNED_BYTE, stored);
      drawArrows(stored);
    }
    PLAYERS.forEach((_, index) => drawPane(index));
  };
}
