const scrub = byId("scrub");
let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let position = 0;
let sun = bake.lighting.sun ?? [0, 0, 1]; // Right, up and toward the viewer.

function say(problem) {
  byId("problem").textContent = problem;
  byId("problem").hidden = false;
}

// The pad's middle is a sun behind the viewer, its ring is one at the side, and its rim is one behind the card.
function startSun(draw) {
  const [pad, dot] = ["sun", "sun-dot"].map(byId);
  const lean = Math.acos(sun[2] / Math.hypot(...sun)) / Math.PI / Math.hypot(sun[0], sun[1]);
  let place;

  function moveTo(x, y) {
    const [reach, turn] = [Math.min(Math.hypot(x, y), 1), Math.atan2(y, x)];
    place = [reach * Math.cos(turn), reach * Math.sin(turn)];
    sun = [...[Math.cos(turn), Math.sin(turn)].map((part) => part * Math.sin(reach * Math.PI)), Math.cos(reach * Math.PI)];
    dot.setAttribute("transform", `translate(${place[0]} ${-place[1]})`);
  }

  moveTo(sun[0] * lean, sun[1] * lean);
  pad.onpointerdown = pad.onpointermove = (event) => {
    if (!event.buttons || !byId("lit").checked) return;
    pad.setPointerCapture(event.pointerId);
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(pad.getScreenCTM().inverse());
    moveTo(x, -y);
    draw();
  };
  pad.onkeydown = (event) => {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!way || !byId("lit").checked) return;
    event.preventDefault();
    moveTo(place[0] + way[0] / 12, place[1] + way[1] / 12);
    draw();
  };
  byId("lit").checked = bake.lighting.startsLit;
  for (const part of document.querySelectorAll(".lighting")) part.hidden = false;
}

async function start() {
  showValues();
  PLAYERS.forEach((name, index) => add(byId("labels"), "span", name, { class: index === SHIPS ? "ships" : "" }));
  for (const { label } of bake.surroundings) add(byId("background"), "option", label);
  byId("background").selectedIndex = bake.firstSurroundings;
  let mark = showPlot(goTo);
  scrub.max = bake.steps;
  layOut();
  view.addEventListener("webglcontextlost", () => say("The browser has stopped WebGL. Reload the page to play again."));
  const drawPlayers = await startPlayers();

  function draw() {
    const near = bake.truth && nearestTruth(position);
    const truth = near && (playing || Math.abs(near.at - position) < SAME) ? near : null;
    const [lit, withVectors, inCrowd] = ["lit", "vectors", "crowd"].map((id) => byId(id).checked);
    const sliders = bake.sliders.map((name) => [name, byId(name).value]);
    drawPlayers({ position, truth, around: bake.surroundings[byId("background").selectedIndex], lit, sun, withVectors, inCrowd, sliders });
    byId("variety").disabled = !inCrowd;
    if (near) {
      const label = truth ? `${playing ? "Nearest " : ""}True Frame ${truth.time.toFixed(1)}` : "No True Frame Here";
      byId("labels").children[TRUTH].textContent = label + (truth && lit ? ", as Baked" : "");
    }
    byId("sun").ariaDisabled = !lit;
    byId("sun").tabIndex = lit ? 0 : -1;
    scrub.value = position;
    byId("time").textContent = readout(position);
    byId("play").textContent = playing ? "Pause" : "Play";
    mark(position);
  }

  // With true frames, it stops only where all the players can show one moment.
  function goTo(wanted) {
    position = bake.truth ? nearest(stops, wanted) : Math.min(Math.max(wanted, 0), bake.steps);
    playing = false;
    draw();
  }

  let before = performance.now();
  function tick(now) {
    if (playing) {
      const advance = (Math.max(now - before, 0) / 1000 / bake.seconds) * byId("speed").value;
      position = positionAt((phaseAt(position) + advance) % 1);
      draw();
    }
    before = now;
    requestAnimationFrame(tick);
  }

  byId("play").onclick = () => (playing ? goTo(bake.truth ? nearestTruth(position).at : position) : (playing = true));
  byId("back").onclick = (event) => goTo(stopBeside(position, -1, event.shiftKey));
  byId("forward").onclick = (event) => goTo(stopBeside(position, 1, event.shiftKey));
  byId("to-worst").onclick = () => {
    goTo(worstMoment());
    byId("stage").scrollIntoView({ block: "nearest" });
  };
  byId("background").onchange = byId("vectors").onchange = byId("lit").onchange = draw;
  for (const id of ["crowd", ...bake.sliders]) byId(id).oninput = draw;
  scrub.oninput = () => goTo(Number(scrub.value));
  addEventListener("keydown", (event) => {
    if (event.key === " " && !event.target.matches("button, select, [type=checkbox]")) {
      event.preventDefault();
      byId("play").click();
    }
    const upright = event.target === scrub ? { ArrowDown: -1, ArrowUp: 1 } : {};
    const way = { ArrowLeft: -1, ArrowRight: 1, ...upright }[event.key];
    if (!way || bake.sliders.includes(event.target.id) || event.defaultPrevented || event.altKey || event.metaKey) return;
    event.preventDefault();
    goTo(stopBeside(position, way, event.shiftKey));
  });
  addEventListener("resize", () => {
    layOut();
    mark = showPlot(goTo);
    draw();
  });
  if (bake.lighting) startSun(draw);
  draw();
  requestAnimationFrame(tick);
}

start().catch((error) => say(error.message));
