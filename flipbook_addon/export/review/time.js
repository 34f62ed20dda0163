// Written by Flipbook. CC0: use it in any game, with no credit.

const byId = (id) => document.getElementById(id);
const bake = JSON.parse(byId("bake").textContent);

// Cells need not be evenly timed. A position counts cells, and a phase is a share of the time.
function phaseAt(position) {
  const cell = Math.min(Math.floor(position), bake.steps - 1);
  return bake.knots[cell] + (position - cell) * (bake.knots[cell + 1] - bake.knots[cell]);
}

function positionAt(phase) {
  const cell = Math.min(Math.max(bake.knots.findLastIndex((knot) => knot <= phase), 0), bake.steps - 1);
  return cell + (phase - bake.knots[cell]) / (bake.knots[cell + 1] - bake.knots[cell]);
}

const SAME = 1e-3; // In cells.
const rounded = (position) => (Math.abs(position - Math.round(position)) < SAME ? Math.round(position) : position);
// Where each true frame is. A loop has its first one again at its end.
const truths = (bake.truth?.times ?? []).flatMap((time, index) => {
  const position = rounded(positionAt((time - bake.first) / bake.frames));
  return [position, ...(bake.loops ? [position + bake.steps] : [])].map((at) => ({ at, index, time }));
});

function nearest(items, position, placeOf = (item) => item) {
  return items.reduce((a, b) => (Math.abs(placeOf(b) - position) < Math.abs(placeOf(a) - position) ? b : a));
}

const nearestTruth = (position) => nearest(truths, position, (truth) => truth.at);

// Where the players stop: on each cell and each true frame, and on the quarters of a step that has none.
const stops = [...Array(bake.steps).keys()].flatMap((step) => {
  const inside = truths.map((truth) => truth.at).filter((at) => at > step && at < step + 1);
  return [step, ...(inside.length ? inside.sort((a, b) => a - b) : [0.25, 0.5, 0.75].map((share) => step + share))];
});
stops.push(bake.steps);

// The next stop forward or back, or with `whole` the next cell. A loop goes around.
function stopBeside(position, way, whole) {
  const ahead = (from) => stops.filter((stop) => (stop - from) * way > SAME && (!whole || Number.isInteger(stop)));
  const [next, around] = [position, way > 0 ? 0 : bake.steps].map((from) => ahead(from).at(way > 0 ? 0 : -1));
  return next ?? (bake.loops ? around : position);
}

function readout(position) {
  const cell = Math.floor(position + 1e-6);
  const share = Math.floor(100 * (position - cell) + 1e-3);
  const onward = share ? `, ${share}% to ${(cell + 1) % bake.cells}` : "";
  const age = (cell < bake.cells ? phaseAt(position) : 0) * bake.frames;
  const dissolving = age < bake.dissolve ? ", in the dissolve" : "";
  return `Cell ${cell % bake.cells}${onward}, frame ${(bake.first + age).toFixed(1)}${dissolving}`;
}
