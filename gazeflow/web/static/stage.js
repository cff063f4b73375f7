// The full screen, and the target on it.

import { $ } from "./dom.js";
import { graphTime, on, syncClock } from "./link.js";
import { chosen } from "./monitor.js";

const FACE_LOST_S = 0.5;
let faceSeenS = -Infinity;
on("gaze", ({ state }) => state === "no_face" || (faceSeenS = performance.now() / 1000));
let skips = 0; // Space cuts an instruction short
addEventListener("keydown", ({ key }) => (skips += key === " "));

export class Cancelled extends Error {}

const hasFace = () => performance.now() / 1000 - faceSeenS < FACE_LOST_S;

export function stayOnStage() {
  if (!document.fullscreenElement) throw new Cancelled();
}

export async function nextFrame() {
  await new Promise(requestAnimationFrame);
  stayOnStage();
}

export async function onStage(procedure) {
  $("stage").hidden = false;
  document.activeElement.blur(); // or Enter would start it a second time
  try {
    await $("stage").requestFullscreen({ navigationUI: "hide", screen: chosen() });
    await syncClock();
    return await procedure();
  } finally {
    $("stage").hidden = $("target").hidden = $("progress").hidden = true;
    if (document.fullscreenElement) await document.exitFullscreen();
  }
}

export function announce(text) {
  $("target").hidden = true;
  $("prompt").textContent = text;
}

export async function until(endS) {
  while (graphTime() < endS) await nextFrame();
}

export async function instruct(text, durationS) {
  announce(text);
  const before = skips;
  for (const endS = graphTime() + durationS; graphTime() < endS && skips === before; ) await nextFrame();
}

// Show the target at `place(share of the time gone)`, and return where it was: rows of t, x, y.
// Time stands still while the face is lost; without `patient`, only before the start.
export async function present(kind, place, durationS, { patient = true } = {}) {
  const path = [];
  const { style } = $("target");
  $("target").dataset.kind = kind;
  for (let goneS = 0, lastS = graphTime(); goneS < durationS; await nextFrame()) {
    const nowS = graphTime();
    const waiting = !hasFace() && (patient || !path.length);
    if (!waiting) goneS = Math.min(goneS + Math.min(nowS - lastS, 0.1), durationS);
    lastS = nowS;
    const [x, y] = place(goneS / durationS);
    $("prompt").textContent = waiting ? "Waiting until the camera sees your face" : "";
    $("target").hidden = false;
    // A dot that shrinks draws the eye to its centre.
    const scale = kind === "dot" ? 1.6 - Math.min(goneS / 0.5, 1) : 0.8;
    Object.assign(style, { left: `${100 * x}%`, top: `${100 * y}%`, scale });
    if (!waiting) path.push([nowS, x, y]);
  }
  return path;
}

export async function presentDot([x, y], durationS, options) {
  const path = await present("dot", () => [x, y], durationS, options);
  return { x, y, start: path[0][0], end: path.at(-1)[0] };
}
