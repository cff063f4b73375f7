// Maps of the screen: how many frames each part has, and one sample's target and look.

import { circle, line, screenMap } from "./dom.js";

const RIM = 0.06; // of the canvas, for what lies off the screen

// Return a pen, and a map to the canvas from fractions of the screen.
function rimmed(canvas, screen) {
  const [pen, at] = screenMap(canvas, screen);
  const inset = (value) => RIM + (1 - 2 * RIM) * value;
  return [pen, (x, y) => at(inset(x), inset(y))];
}

function mark(pen, at, { target, look }, size) {
  const shown = (point) => at(...point.map((value) => Math.min(Math.max(value, -RIM / 2), 1 + RIM / 2)));
  pen.lineWidth = size / 3;
  if (look[0] !== null) line(pen, [shown(target), shown(look)], "#d6440b");
  circle(pen, ...shown(target), size, { fill: "#fff", stroke: "#1c2430" });
  if (look[0] !== null) circle(pen, ...shown(look), 0.7 * size, { fill: "#d6440b" });
}

export function drawSample(canvas, screen, card) {
  mark(...rimmed(canvas, screen), card, 7);
}

// `coverage` has a rim of cells for targets off the screen.
export function drawCoverage(canvas, { screen, coverage }, card) {
  const [pen, at] = rimmed(canvas, screen);
  const most = Math.max(1, ...coverage.flat());
  const [rows, columns] = [coverage.length - 2, coverage[0].length - 2];
  const edge = (n, cells) => Math.min(Math.max((n - 1) / cells, -RIM), 1 + RIM);
  Object.assign(pen, { font: "18px system-ui", textAlign: "center", textBaseline: "middle" });
  coverage.forEach((counts, row) =>
    counts.forEach((count, column) => {
      const onScreen = row > 0 && row <= rows && column > 0 && column <= columns;
      if (!count && !onScreen) return;
      const [[left, top], [right, bottom]] = [0, 1].map((n) => at(edge(column + n, columns), edge(row + n, rows)));
      pen.fillStyle = count ? `rgb(11 98 214 / ${0.08 + (0.5 * count) / most})` : "#fff1cf";
      pen.fillRect(left + 1, top + 1, right - left - 2, bottom - top - 2);
      pen.fillStyle = "#1c2430";
      pen.fillText(count, (left + right) / 2, (top + bottom) / 2, right - left - 4);
    }),
  );
  pen.lineWidth = 2;
  line(pen, [at(0, 0), at(1, 0), at(1, 1), at(0, 1), at(0, 0)], "#5b6676");
  mark(pen, at, card, 11);
}

export function describeGaps({ coverage }) {
  const cells = coverage.slice(1, -1).flatMap((row) => row.slice(1, -1));
  return `${cells.filter(Boolean).length} of the screen's ${cells.length} parts have frames that are kept.`;
}
