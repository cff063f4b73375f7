// The live view: gaze, fixations and blinks on a map of the screen, and the graph's latencies.

import { $, circle, fillTable, line, screenMap } from "./dom.js";
import { on } from "./link.js";

const STATES = { ok: "on the screen", off_screen: "off the screen", blink: "blink", no_face: "no face" };
const FIXATIONS_SHOWN = 8;
const TABLE_EVERY_S = 0.25;
const [BOX_WIDTH, BOX_HEIGHT, COLUMN, ROW] = [92, 46, 124, 62];
let fixations = [];
let blinks = 0;
let tabledS = -Infinity;

export function startLive(currentScreen) {
  on("blink", ({ phase }) => (blinks += phase === "start"));
  on("fixation", (fixation) => {
    const others = fixations.filter(({ start }) => start !== fixation.start);
    fixations = [...others, fixation].slice(-FIXATIONS_SHOWN);
  });
  on("gaze", (gaze) => $("live").hidden || drawGaze(gaze, currentScreen()));
  on("status", ({ nodes }) => $("live").hidden || drawGraph(nodes));
  $("full-size").onclick = () => $("gaze").requestFullscreen();
}

function drawGaze(gaze, screen) {
  const [pen, at] = screenMap($("gaze"), screen);
  pen.lineWidth = 2;
  line(pen, fixations.map(({ x, y }) => at(x, y)), "#d5dae2");
  for (const { x, y, start, duration_s } of fixations) {
    const radius = 30 * Math.sqrt(Math.min(duration_s ?? gaze.t - start, 3));
    circle(pen, ...at(x, y), radius, { fill: "#0b62d61f", stroke: "#0b62d680" });
  }
  if (gaze.valid) circle(pen, ...at(gaze.x, gaze.y), 10, { fill: "#d6440b" });
  if (gaze.state !== "ok") {
    Object.assign(pen, { font: "32px system-ui", textAlign: "center", fillStyle: "#5b6676" });
    pen.fillText(STATES[gaze.state], ...at(0.5, 0.08));
  }
  if (gaze.t - tabledS < TABLE_EVERY_S) return;
  tabledS = gaze.t;
  fillTable($("now"), [
    ["Gaze", STATES[gaze.state]],
    ["x, y", gaze.valid ? `${gaze.x.toFixed(2)}, ${gaze.y.toFixed(2)}` : "none"],
    ["Confidence", gaze.confidence.toFixed(2)],
    ["Blinks", `${blinks}`],
  ]);
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) made.setAttribute(...pair);
  made.textContent = text;
  return made;
}

// Nodes come in the order of their feeding, so each stands one column right of its last input.
function drawGraph(nodes) {
  const places = new Map();
  const heights = [];
  const [wires, boxes] = [[], []];
  for (const [name, node] of Object.entries(nodes)) {
    if (node.on_demand) continue;
    const column = Math.max(-1, ...node.inputs.map((input) => places.get(input).column)) + 1;
    const row = (heights[column] = (heights[column] ?? 0) + 1) - 1;
    const [x, y] = [column * COLUMN + 1, row * ROW + 1];
    places.set(name, { column, x, y });
    for (const from of node.inputs.map((input) => places.get(input))) {
      const [x0, y0, y1] = [from.x + BOX_WIDTH, from.y + BOX_HEIGHT / 2, y + BOX_HEIGHT / 2];
      wires.push(shape("path", { d: `M${x0},${y0} C${x0 + 24},${y0} ${x0 + 8},${y1} ${x0 + 32},${y1} H${x}` }));
    }
    const time = node.latency_ms ? `${node.latency_ms.median.toFixed(1)} ms` : "idle";
    boxes.push(
      shape("rect", { x, y, width: BOX_WIDTH, height: BOX_HEIGHT, rx: 6 }),
      shape("text", { x: x + BOX_WIDTH / 2, y: y + 19 }, name),
      shape("text", { x: x + BOX_WIDTH / 2, y: y + 37, class: "time" }, time),
    );
  }
  const size = [(heights.length - 1) * COLUMN + BOX_WIDTH, (Math.max(...heights) - 1) * ROW + BOX_HEIGHT];
  $("graph").setAttribute("viewBox", `0 0 ${size[0] + 2} ${size[1] + 2}`);
  $("graph").replaceChildren(...wires, ...boxes);
}
