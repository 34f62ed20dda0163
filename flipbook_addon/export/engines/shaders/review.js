// Written by Flipbook. CC0: use it in any game, with no credit.

const byId = (id) => document.getElementById(id);
const bake = JSON.parse(byId("bake").textContent);
const [view, arrows, scrub] = ["view", "arrows", "scrub"].map(byId);
const pane = [Math.min(bake.aspect, 1), Math.min(1 / bake.aspect, 1)].map((s) => Math.round(384 * s));
let playing = true;

function add(parent, tag, text, attributes = {}) {
  const made = document.createElementNS(parent.namespaceURI, tag);
  made.textContent = text;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return parent.appendChild(made);
}

// Cells need not be evenly timed. A position counts cells, and a phase is a share of the time.
function phaseAt(position) {
  const cell = Math.min(Math.floor(position), bake.steps - 1);
  return bake.knots[cell] + (position - cell) * (bake.knots[cell + 1] - bake.knots[cell]);
}

function positionAt(phase) {
  const cell = bake.knots.findLastIndex((knot) => knot <= phase);
  return cell + (phase - bake.knots[cell]) / (bake.knots[cell + 1] - bake.knots[cell]);
}

function setPlaying(on) {
  playing = on;
  byId("play").textContent = on ? "Pause" : "Play";
}

function showValues() {
  byId("summary").textContent = bake.summary.join(" ");
  for (const [engine, rows] of Object.entries(bake.values)) {
    const section = add(byId("values"), "section", "");
    add(section, "h2", engine);
    const table = add(section, "table", "");
    for (const cells of Object.entries(rows)) {
      const row = add(table, "tr", "");
      for (const text of cells) add(row, "td", text);
    }
  }
}

// Returns the line that marks the present moment.
function showPlot() {
  const plot = byId("plot");
  const levels = (decibels) => 255 * 10 ** (-decibels / 20);
  const steps = bake.errors.flatMap((step, index) => (step ? [{ ...step, index }] : []));
  const top = Math.ceil(Math.max(1, ...steps.flatMap((s) => [s.played, s.cross_fade].map(levels))));
  const x = (position) => 40 + (950 * position) / bake.steps;
  const y = (level) => 145 - (135 * level) / top;
  byId("errors").hidden = !steps.length;
  for (const level of [0, top / 2, top]) {
    add(plot, "path", "", { d: `M40 ${y(level)}H990`, stroke: "#3a3b40" });
    add(plot, "text", level, { x: 32, y: y(level) + 4, "text-anchor": "end" });
  }
  add(plot, "text", "cell 0", { x: 40, y: 164 });
  add(plot, "text", `cell ${bake.steps % bake.cells}`, { x: 990, y: 164, "text-anchor": "end" });
  for (const [key, color] of [["cross_fade", "#f0a860"], ["played", "#6cc4ff"]]) {
    const points = steps.map((step) => [x(step.index + 0.5), y(levels(step[key]))]);
    add(plot, "polyline", "", { points: points.join(" "), fill: "none", stroke: color, "stroke-width": 2 });
    points.forEach(([cx, cy], n) => {
      const dot = add(plot, "circle", "", { cx, cy, r: 3, fill: color });
      add(dot, "title", `After cell ${steps[n].index}: ${steps[n][key]} dB`);
    });
  }
  plot.onclick = (event) => {
    const box = plot.getBoundingClientRect();
    scrub.value = (((1000 * (event.clientX - box.left)) / box.width - 40) / 950) * bake.steps;
    scrub.dispatchEvent(new Event("input"));
  };
  return add(plot, "path", "", { d: "M40 10V145", stroke: "#e4e4e7" });
}

async function unpack(text) {
  const response = await fetch(`data:application/octet-stream;base64,${text}`);
  return new Response(response.body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

async function upload(gl, program, [kind, { width, height, floats, data }], unit) {
  if (Math.max(width, height) > gl.getParameter(gl.MAX_TEXTURE_SIZE)) {
    throw new Error(`This GPU cannot load a ${width} x ${height} texture.`);
  }
  const pixels = new (floats ? Uint16Array : Uint8Array)(await unpack(data));
  const format = floats ? gl.RGBA16F : kind === "color" ? gl.SRGB8_ALPHA8 : gl.RGBA8;
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texImage2D(gl.TEXTURE_2D, 0, format, width, height, 0, gl.RGBA, floats ? gl.HALF_FLOAT : gl.UNSIGNED_BYTE, pixels);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  gl.uniform1i(gl.getUniformLocation(program, `${kind}_atlas`), unit);
}

const VERTEX = `#version 300 es
  out vec2 uv;
  void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
  }`;
const FRAGMENT = `#version 300 es
  precision highp float;
  precision highp sampler2D;
  ${bake.playback}
  in vec2 uv;
  out vec4 shown;
  uniform float phase, follow;
  uniform vec2 grays;
  uniform bool as_vectors;
  void main() {
    Flipbook book = BAKED;
    book.strength *= follow;
    vec4 color = flipbook_draw(book, uv, phase, FlipbookEdge(0.0, 0.0, 0.0, vec3(0.0), 0.0, vec3(0.0)));
    ivec2 square = ivec2(gl_FragCoord.xy) / 12;
    shown = vec4(flipbook_to_srgb(color.rgb + (1.0 - color.a) * grays[(square.x + square.y) & 1]), 1.0);
    vec4 followed = flipbook_follow(uv, phase);
    FlipbookMoment moment = flipbook_moment(book, motion_atlas, followed.xy, followed.z);
    if (as_vectors) {
      float there = step(0.02, max(color.a, max(color.r, max(color.g, color.b))));
      shown = vec4((moment.next_uv - moment.uv) / max(book.strength, 1e-6) * 0.5 + 0.5, there, 1.0);
    }
  }`;

function compile(gl) {
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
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

// Each arrow is the motion over one step, ending in a dot.
function drawArrows(vectors) {
  const pen = arrows.getContext("2d");
  pen.strokeStyle = pen.fillStyle = "#5dff8f";
  pen.beginPath();
  for (let y = 8; y < pane[1]; y += 16) {
    for (let x = 8; x < pane[0]; x += 16) {
      const at = 4 * ((pane[1] - 1 - y) * pane[0] + x);
      if (!vectors[at + 2]) continue;
      const [right, down] = [0, 1].map((k) => (vectors[at + k] / 127.5 - 1) * bake.strength * pane[k]);
      pen.moveTo(2 * pane[0] + x, y);
      pen.lineTo(2 * pane[0] + x + right, y + down);
      pen.fillRect(2 * pane[0] + x + right - 1.5, y + down - 1.5, 3, 3);
    }
  }
  pen.stroke();
}

async function start() {
  showValues();
  const marker = showPlot();
  scrub.max = bake.steps;
  byId("stage").style.width = `${3 * pane[0]}px`;
  for (const canvas of [view, arrows]) [canvas.width, canvas.height] = [3 * pane[0], pane[1]];
  const gl = view.getContext("webgl2", { antialias: false, preserveDrawingBuffer: true });
  if (!gl) throw new Error("This browser has no WebGL 2, which playback needs.");
  const program = compile(gl);
  await Promise.all(Object.entries(bake.textures).map((entry, unit) => upload(gl, program, entry, unit)));
  const place = (name) => gl.getUniformLocation(program, name);

  function drawPane(index, position, asVectors = false) {
    gl.viewport(index * pane[0], 0, ...pane);
    gl.uniform1f(place("phase"), phaseAt(position));
    gl.uniform1f(place("follow"), index === 2 ? 1 : 0);
    gl.uniform1i(place("as_vectors"), asVectors);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  function draw() {
    const position = Number(scrub.value);
    gl.uniform2fv(place("grays"), byId("background").value.split(" ").map(Number));
    arrows.getContext("2d").clearRect(0, 0, arrows.width, arrows.height);
    if (byId("vectors").checked) {
      const vectors = new Uint8Array(4 * pane[0] * pane[1]);
      drawPane(2, position, true);
      gl.readPixels(2 * pane[0], 0, ...pane, gl.RGBA, gl.UNSIGNED_BYTE, vectors);
      drawArrows(vectors);
    }
    [Math.floor(position), position, position].forEach((each, index) => drawPane(index, each));
    const frame = bake.first + phaseAt(position) * bake.frames;
    byId("time").textContent = `Cell ${position.toFixed(2)}, frame ${frame.toFixed(1)}`;
    marker.setAttribute("transform", `translate(${(950 * position) / bake.steps})`);
  }

  let before = performance.now();
  function tick(now) {
    if (playing) {
      const advance = (Math.max(now - before, 0) / 1000 / bake.seconds) * byId("speed").value;
      scrub.value = positionAt((phaseAt(Number(scrub.value)) + advance) % 1);
      draw();
    }
    before = now;
    requestAnimationFrame(tick);
  }

  byId("play").onclick = () => setPlaying(!playing);
  byId("background").onchange = byId("vectors").onchange = draw;
  scrub.oninput = () => {
    setPlaying(false);
    draw();
  };
  requestAnimationFrame(tick);
}

start().catch((error) => {
  byId("problem").textContent = error.message;
  byId("problem").hidden = false;
});
