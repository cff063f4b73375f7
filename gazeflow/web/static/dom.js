export const $ = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function fillTable(table, rows) {
  table.replaceChildren(...rows.map((row) => element("tr", ...row.map((cell) => element("td", cell)))));
}

export function say(banner, text) {
  banner.textContent = text ?? "";
  banner.hidden = !text;
}

export function circle(pen, x, y, radius, { fill, stroke }) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (fill) (pen.fillStyle = fill), pen.fill();
  if (stroke) (pen.strokeStyle = stroke), pen.stroke();
}

export function line(pen, points, stroke) {
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.strokeStyle = stroke;
  pen.stroke();
}

// Clear a canvas, give it the screen's shape, and return its pen and a map from fractions to it.
export function screenMap(canvas, screen) {
  const height = Math.round((canvas.width * screen.height_px) / screen.width_px);
  if (canvas.height !== height) canvas.height = height;
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, height);
  return [pen, (x, y) => [x * canvas.width, y * canvas.height]];
}
