// What a person is asked to watch, and in what order.

import { ask } from "./link.js";
import { sizeMm, stagePx } from "./monitor.js";
import { announce, instruct, present, presentDot, stayOnStage } from "./stage.js";

export const DOT_S = 1.15;
const VALIDATION_DOT_S = 1.5;
const TRIES = 3;
const CENTRE = [0.5, 0.5];
const grid = (steps) => steps.flatMap((x) => steps.map((y) => [x, y]));
const NINE = grid([0.05, 0.5, 0.95]);
const DOTS = { 5: [CENTRE, ...grid([0.05, 0.95])], 9: NINE, 13: [...NINE, ...grid([0.275, 0.725])] };

function shuffled(items) {
  const keyed = items.map((item) => [Math.random(), item]);
  return keyed.sort(([a], [b]) => a - b).map(([, item]) => item);
}

function figureOfEight(share) {
  const turn = 2 * Math.PI * share;
  return [0.5 + 0.45 * Math.sin(turn), 0.5 + 0.45 * Math.sin(2 * turn)];
}

export async function untilSeen(step) {
  for (let n = 0; n < TRIES; n++) {
    const { frames } = await step();
    if (frames) return frames;
  }
  return 0;
}

const calibrateDot = (dot) => untilSeen(async () => ask("calibration_dot", await presentDot(dot, DOT_S)));

const calibratePath = (...how) =>
  untilSeen(async () => ask("calibration_path", { path: await present(...how) }));

export async function calibrate(pattern, output) {
  await instruct("Watch the centre of each dot", 2); // by now the window has its full size
  const px = stagePx();
  await ask("calibration_start", { screen_px: px, screen_mm: sizeMm(px).mm, output });
  for (const dot of shuffled(DOTS[pattern] ?? DOTS[13])) await calibrateDot(dot);
  for (const dot of (await ask("calibration_review")).repeat) await calibrateDot(dot);
  if (pattern === "full") {
    await instruct("Follow the moving dot", 1.5);
    await calibratePath("pursuit", figureOfEight, 9);
    await instruct("Keep your eyes on the dot. Slowly turn, nod and sway your head", 3);
    await calibratePath("head", () => CENTRE, 6);
  }
  announce("Fitting…");
  stayOnStage();
  return ask("calibration_finish");
}

// The targets are drawn anew each time, and lie clear of those that calibration uses.
export async function validate() {
  await instruct("Now a check: watch each dot", 2);
  await ask("validation_start");
  const nudge = (value) => value + (Math.random() - 0.5) * 0.06;
  const dots = [];
  for (const dot of shuffled(grid([0.16, 0.41, 0.84]))) {
    const shown = await presentDot(dot.map(nudge), VALIDATION_DOT_S, { patient: false });
    dots.push({ ...shown, ...(await ask("validation_dot", shown)) });
  }
  await ask("validation_finish");
  return dots;
}

export async function correct() {
  const shown = await presentDot(CENTRE, 2);
  await ask("correct", { ...shown, start: shown.end - 1 });
}
