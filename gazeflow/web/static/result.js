// The validation's figures, and its picture.

import { $, circle, fillTable, line, screenMap } from "./dom.js";

const SPREADS = {
  accuracy: "Accuracy",
  precision_rms: "Precision, RMS",
  unsmoothed_rms: "RMS, unsmoothed",
  precision_sd: "Precision, SD",
};

export function showResult({ path, calibrated, screen, validation }, dots) {
  const rows = Object.entries(SPREADS)
    .filter(([key]) => validation?.[key])
    .map(([key, name]) => [name, `${validation[key].deg.toFixed(2)}°`, `${Math.round(validation[key].px)} px`]);
  if (validation) rows.push(["Data loss", `${(100 * validation.data_loss).toFixed(1)}%`, ""]);
  fillTable($("figures"), rows);
  const geometry = `${Math.round(screen.width_mm)} mm wide at ${Math.round(screen.distance_mm)} mm`;
  $("saved").textContent = !validation
    ? `Not ${calibrated ? "validated" : "calibrated"} yet.`
    : `For a screen ${geometry}.${path ? ` Stored in ${path}.` : ""}`;
  $("legend").textContent = dots.length
    ? "Rings are targets, dots are gaze samples, and each line runs from a target to its samples' mean."
    : "Validate to see a picture of the errors.";

  const [pen, at] = screenMap($("picture"), screen);
  pen.lineWidth = 2;
  for (const { x, y, points } of dots) {
    for (const point of points) circle(pen, ...at(...point), 4, { fill: "#0b62d655" });
    circle(pen, ...at(x, y), 12, { stroke: "#1c2430" });
    const mean = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    if (points.length) line(pen, [at(x, y), at(...mean)], "#d6440b");
  }
}
