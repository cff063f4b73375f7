// The set-up view's picture. CSS mirrors it.

import { $, circle, element, line } from "./dom.js";
import { ask } from "./link.js";

const PAUSE_MS = 60;
const AXIS_COLOURS = ["#ff5a5a", "#4be37a", "#5ab0ff"];
const NOSE_TIP = 1;

function draw(picture, { mesh_px, iris_px, axes }) {
  const [canvas, { width, height }] = [$("preview"), picture];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.lineWidth = 1;
  pen.drawImage(picture, 0, 0);
  if (!mesh_px) return;
  pen.fillStyle = "#ffffff80";
  for (const [x, y] of mesh_px) pen.fillRect(x - 0.5, y - 0.5, 1, 1);
  const length = Math.hypot(iris_px[0][0] - iris_px[1][0], iris_px[0][1] - iris_px[1][1]);
  for (const centre of iris_px) circle(pen, ...centre, length / 10, { stroke: "#4be3d0" });
  const [x, y] = mesh_px[NOSE_TIP];
  pen.lineWidth = 2;
  axes.forEach(([dx, dy], n) => {
    const reach = n ? -length : length; // up, and out of the face
    line(pen, [[x, y], [x + reach * dx, y + reach * dy]], AXIS_COLOURS[n]);
  });
}

function advise({ advice, head }) {
  const lines = advice.length ? advice : [`Good. You are about ${Math.round(head.z_mm / 50) * 5} cm away.`];
  if ($("advice").textContent === lines.join("")) return;
  $("advice").replaceChildren(...lines.map((text) => element("li", text)));
  $("advice").className = advice.length ? "" : "good";
}

export async function keepPreviewing() {
  for (;;) {
    if (!$("setup").hidden && $("stage").hidden && !document.hidden) {
      const preview = await ask("preview");
      advise(preview);
      if (preview.jpeg) {
        const bytes = Uint8Array.from(atob(preview.jpeg), (char) => char.charCodeAt(0));
        draw(await createImageBitmap(new Blob([bytes])), preview);
      }
    }
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}
