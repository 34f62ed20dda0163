// Written by Flipbook. CC0: use it in any game, with no credit.

const byId = (id) => document.getElementById(id);
const bake = JSON.parse(byId("bake").textContent);
const [view, arrows, scrub] = ["view", "arrows", "scrub"].map(byId);
const pane = [Math.min(bake.aspect, 1), Math.min(1 / bake.aspect, 1)].map((s) => Math.round(384 * s));
const PLAYERS = ["No Blending", "Cross-Fade", "Motion Vectors", ...(bake.truth ? ["True Frames"] : [])];
const [SHIPS, TRUTH] = [2, 3];
let playing = true;
let columns = PLAYERS.length;

function say(problem) {
  byId("problem").textContent = problem;
  byId("problem").hidden = false;
}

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

async function copy(button, cell) {
  getSelection().selectAllChildren(cell);
  const done = await navigator.clipboard?.writeText(cell.textContent).then(() => true, () => false);
  button.textContent = done ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function showValues() {
  byId("summary").textContent = bake.summary.join(" ");
  for (const [engine, rows] of Object.entries(bake.values)) {
    const section = add(byId("values"), "section", "");
    add(section, "h2", engine);
    const table = add(section, "table", "");
    for (const [label, value] of Object.entries(rows)) {
      const row = add(table, "tr", "");
      const [, cell, last] = [label, value, ""].map((text) => add(row, "td", text));
      if (!/^-?\d/.test(value)) continue;
      const button = add(last, "button", "Copy", { "aria-label": `Copy ${label}` });
      button.onclick = () => copy(button, cell);
    }
  }
}

// One unit is one pixel, so that labels keep their size. Returns what moves its marker.
function showPlot() {
  const plot = byId("plot");
  const steps = bake.errors.flatMap((step, index) => (step ? [{ ...step, index }] : []));
  byId("errors").hidden = !steps.length;
  if (!steps.length) return () => {};
  const figures = steps.flatMap((step) => [step.played, step.cross_fade]);
  const low = 2 * Math.floor(Math.min(...figures) / 2 - 0.5);
  const high = Math.min(2 * Math.ceil(Math.max(...figures) / 2 + 0.5), low + 40);
  const [left, right] = [44, plot.clientWidth - 8];
  const x = (position) => left + ((right - left) * position) / bake.steps;
  const y = (decibels) => 145 - (135 * (Math.min(decibels, high) - low)) / (high - low);
  plot.replaceChildren();
  for (const level of [low, (low + high) / 2, high]) {
    add(plot, "path", "", { d: `M${left} ${y(level)}H${right}`, stroke: "#3a3b40" });
    add(plot, "text", `${level} dB`, { x: left - 5, y: y(level) + 4, "text-anchor": "end" });
  }
  add(plot, "text", "cell 0", { x: left, y: 164 });
  add(plot, "text", `cell ${bake.steps % bake.cells}`, { x: right, y: 164, "text-anchor": "end" });
  for (const [key, color] of [["cross_fade", "#f0a860"], ["played", "#6cc4ff"]]) {
    const points = steps.map((step) => [x(step.index + 0.5), y(step[key])]);
    add(plot, "polyline", "", { points: points.join(" "), fill: "none", stroke: color, "stroke-width": 2 });
    points.forEach(([cx, cy], n) => {
      const dot = add(plot, "circle", "", { cx, cy, r: 2.5, fill: color });
      add(dot, "title", `After cell ${steps[n].index}: ${steps[n][key]} dB`);
    });
  }
  const [across, down] = [x(bake.worst + 0.5), y(bake.errors[bake.worst].played)];
  const side = across > (left + right) / 2 ? -1 : 1;
  add(plot, "ellipse", "", { cx: across, cy: down, rx: 7, ry: 7, fill: "none", stroke: "#ff9b8a", "stroke-width": 2 });
  add(plot, "text", "worst step", {
    id: "worst", x: across + 11 * side, y: Math.max(down - 8, 12), "text-anchor": side < 0 ? "end" : "start",
  });
  plot.onclick = (event) => {
    scrub.value = ((event.clientX - plot.getBoundingClientRect().left - left) / (right - left)) * bake.steps;
    scrub.dispatchEvent(new Event("input"));
  };
  const marker = add(plot, "path", "", { d: "M0 10V145", stroke: "#e4e4e7" });
  return (position) => marker.setAttribute("transform", `translate(${x(position)})`);
}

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

function readout(position) {
  const cell = Math.floor(position + 1e-6);
  const share = Math.floor(100 * (position - cell) + 1e-3);
  const onward = share ? `, ${share}% to ${(cell + 1) % bake.cells}` : "";
  const frame = bake.first + (cell < bake.cells ? phaseAt(position) : 0) * bake.frames;
  return `Cell ${cell % bake.cells}${onward}, frame ${frame.toFixed(1)}`;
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

async function uploadTruth(gl, program, unit) {
  const { width = 1, height = 1, times = [0], data } = bake.truth ?? {};
  const pixels = data ? new Uint8Array(await unpack(data)) : null;
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D_ARRAY, gl.createTexture());
  gl.texImage3D(gl.TEXTURE_2D_ARRAY, 0, gl.SRGB8_ALPHA8, width, height, times.length, 0, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  for (const side of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D_ARRAY, side, gl.CLAMP_TO_EDGE);
  gl.uniform1i(gl.getUniformLocation(program, "truth"), unit);
}

function nearestTruth(position) {
  const gaps = bake.truth.times.map((time) => Math.abs(bake.first + phaseAt(position) * bake.frames - time));
  return gaps.indexOf(Math.min(...gaps));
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
  uniform highp sampler2DArray truth;
  uniform float phase, follow, true_frame;
  uniform vec2 grays;
  uniform bool as_vectors;
  void main() {
    Flipbook book = BAKED;
    book.strength *= follow;
    vec4 color = flipbook_draw(book, uv, phase, FlipbookEdge(0.0, 0.0, 0.0, vec3(0.0), 0.0, vec3(0.0)));
    if (true_frame >= 0.0) color = textureLod(truth, vec3(uv, true_frame), 0.0);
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

async function start() {
  showValues();
  PLAYERS.forEach((name, index) => add(byId("labels"), "span", name, { class: index === SHIPS ? "ships" : "" }));
  let mark = showPlot();
  scrub.max = bake.steps;
  layOut();
  view.addEventListener("webglcontextlost", () => say("The browser has stopped WebGL. Reload the page to play again."));
  const gl = view.getContext("webgl2", { antialias: false, preserveDrawingBuffer: true });
  if (!gl) throw new Error("This browser has no WebGL 2, which playback needs.");
  const program = compile(gl);
  const atlases = Object.entries(bake.textures);
  await Promise.all(atlases.map((entry, unit) => upload(gl, program, entry, unit)));
  await uploadTruth(gl, program, atlases.length);
  const place = (name) => gl.getUniformLocation(program, name);

  function boxOf(index) {
    const [left, top] = cornerOf(index);
    return [left, view.height - top - pane[1], ...pane];
  }

  function drawPane(index, position, asVectors = false) {
    gl.viewport(...boxOf(index));
    gl.uniform1f(place("phase"), phaseAt(index ? position : Math.floor(position)));
    gl.uniform1f(place("follow"), index === SHIPS ? 1 : 0);
    gl.uniform1f(place("true_frame"), index === TRUTH ? nearestTruth(position) : -1);
    gl.uniform1i(place("as_vectors"), asVectors);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  function draw() {
    const position = Number(scrub.value);
    gl.uniform2fv(place("grays"), byId("background").value.split(" ").map(Number));
    arrows.getContext("2d").clearRect(0, 0, arrows.width, arrows.height);
    if (byId("vectors").checked) {
      const vectors = new Uint8Array(4 * pane[0] * pane[1]);
      drawPane(SHIPS, position, true);
      gl.readPixels(...boxOf(SHIPS), gl.RGBA, gl.UNSIGNED_BYTE, vectors);
      drawArrows(vectors);
    }
    PLAYERS.forEach((_, index) => drawPane(index, position));
    if (bake.truth) {
      byId("labels").lastChild.textContent = `True Frame ${bake.truth.times[nearestTruth(position)].toFixed(1)}`;
    }
    byId("time").textContent = readout(position);
    mark(position);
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
  // An arrow key goes to the next quarter of a step, or with Shift to the next cell.
  scrub.onkeydown = (event) => {
    const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!way) return;
    event.preventDefault();
    const parts = event.shiftKey ? 1 : 4;
    scrub.value = ((way > 0 ? Math.floor : Math.ceil)(scrub.value * parts) + way) / parts;
    scrub.oninput();
  };
  addEventListener("resize", () => {
    layOut();
    mark = showPlot();
    draw();
  });
  requestAnimationFrame(tick);
}

start().catch((error) => say(error.message));
