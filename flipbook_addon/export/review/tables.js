function add(parent, tag, text, attributes = {}) {
  const made = document.createElementNS(parent.namespaceURI, tag);
  made.textContent = text;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return parent.appendChild(made);
}

async function copy(button, value) {
  const done = await navigator.clipboard?.writeText(value).then(() => true, () => false);
  getSelection().selectAllChildren(button);
  byId("copied").textContent = done ? `Copied ${value}` : `Selected ${value}`;
  setTimeout(() => (byId("copied").textContent = ""), 1500);
}

// Each number or color in a value is a button that copies it alone.
function showValues() {
  for (const line of bake.summary) add(byId("summary"), "p", line);
  for (const [engine, rows] of Object.entries(bake.values)) {
    const section = add(byId("values"), "section", "");
    add(section, "h2", engine);
    const list = add(section, "dl", "");
    for (const [label, value] of Object.entries(rows)) {
      add(list, "dt", label);
      const [cell, parts] = [add(list, "dd", ""), value.split(/(?<=^| )(#[\da-f]{6}|-?\d+(?:\.\d+)?(?:e[-+]\d+)?)(?=$|[ ,.])/)];
      parts.forEach((part, index) => {
        if (index % 2 === 0 || parts[0]) return cell.append(part);
        const button = add(cell, "button", part, { title: "Copy", "aria-label": `Copy ${label}: ${part}` });
        if (part[0] === "#") button.style.boxShadow = `inset 0 -6px ${part}`;
        button.onclick = () => copy(button, part);
      });
    }
  }
}

const worstMoment = () => nearest(stops.filter((stop) => Math.floor(stop) === bake.worst && stop % 1), bake.worst + 0.5);

// One unit is one pixel, so that labels keep their size. Returns what moves its marker.
function showPlot(goTo) {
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
  if (bake.dissolve) {
    const width = x(positionAt(bake.dissolve / bake.frames)) - left;
    add(plot, "rect", "", { id: "dissolve", x: left, y: 10, width, height: 135, fill: "#2c2e36" });
    add(plot, "text", "dissolve", { x: left + 4, y: 24 });
  }
  const unmeasured = [...bake.errors.keys()].filter((step) => !bake.errors[step]);
  for (const step of unmeasured) add(plot, "text", "\u00d7", { x: x(step + 0.5), y: 143, "text-anchor": "middle" });
  byId("unmeasured").hidden = !unmeasured.length;
  const isMeasured = (step) => bake.measured?.includes(step.index);
  byId("estimated").hidden = steps.every(isMeasured);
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
      const dot = add(plot, "circle", "", { cx, cy, r: 3, stroke: color, fill: isMeasured(steps[n]) ? color : "#1b1c1f" });
      add(dot, "title", `After cell ${steps[n].index}: ${isMeasured(steps[n]) ? "" : "about "}${steps[n][key]} dB`);
    });
  }
  const [across, down] = [x(bake.worst + 0.5), y(bake.errors[bake.worst].played)];
  const side = across > (left + right) / 2 ? -1 : 1;
  const worst = add(plot, "g", "", { id: "worst" });
  add(worst, "ellipse", "", { cx: across, cy: down, rx: 7, ry: 7, fill: "transparent", stroke: "#ff9b8a", "stroke-width": 2 });
  add(worst, "text", "worst step", { x: across + 11 * side, y: Math.max(down - 8, 12), "text-anchor": side < 0 ? "end" : "start" });
  const marker = add(plot, "path", "", { d: "M0 10V145", stroke: "#e4e4e7", "pointer-events": "none" });
  // A click beside a letter counts too.
  const { x: start, y: top, width, height } = worst.getBBox();
  worst.prepend(add(worst, "rect", "", { x: start, y: top - 6, width, height: height + 12, fill: "transparent" }));
  plot.onclick = (event) => {
    const share = (event.clientX - plot.getBoundingClientRect().left - left) / (right - left);
    goTo(worst.contains(event.target) ? worstMoment() : share * bake.steps);
  };
  return (position) => marker.setAttribute("transform", `translate(${x(position)})`);
}
