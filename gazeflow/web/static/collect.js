// Collecting frames to train on. The graph plans the steps, and saves each as it ends.

import { $, say } from "./dom.js";
import { ask, graphTime } from "./link.js";
import { stagePx } from "./monitor.js";
import { DOT_S, untilSeen } from "./procedures.js";
import { Cancelled, announce, instruct, nextFrame, onStage, present, presentDot, until } from "./stage.js";

const LEG_S = 3;
const AWAY_S = 2.6;
const AWAY_KEPT_S = 0.7; // the end of it, by when the person has found a place to look at
const IN_TRANSIT_S = 0.15; // for the last frame to reach the collector
const INSTRUCTIONS = {
  grid: ["Watch the centre of each dot", 2],
  dots: ["Watch the centre of each dot", 2],
  pursuit: ["Follow the moving dot", 2],
  click: ["Click each button, and look at it until it jumps", 3],
  off_screen: ["Look a hand's length past the screen's edge, where the arrow points, until the beep", 4],
};
let sound;

function beep() {
  const tone = new OscillatorNode(sound, { frequency: 660 });
  tone.connect(new GainNode(sound, { gain: 0.1 })).connect(sound.destination);
  tone.start();
  tone.stop(sound.currentTime + 0.12);
}

async function dot({ step, points }) {
  const { start, end } = await presentDot(points[0], DOT_S);
  // A dot that had to wait, as for a lost face, was not watched all that while.
  return ask("collect_dot", { step, start: Math.max(start, end - 1.2 * DOT_S), end });
}

// It slows at each corner, so that the eye need not jump.
async function sweep({ step, points }) {
  const legs = points.length - 1;
  const place = (share) => {
    const leg = Math.min(Math.floor(share * legs), legs - 1);
    const eased = (1 - Math.cos(Math.PI * (share * legs - leg))) / 2;
    return points[leg].map((from, axis) => from + eased * (points[leg + 1][axis] - from));
  };
  await presentDot(points[0], 0.5);
  return ask("collect_path", { step, path: await present("pursuit", place, LEG_S * legs) });
}

async function click({ step, points }, [fromS, toS]) {
  const [[shownS]] = await present("click", () => points[0], 0.01);
  let pressedS = null;
  $("target").onpointerdown = ({ timeStamp }) => {
    pressedS ??= graphTime() - (performance.now() - timeStamp) / 1000;
    $("target").dataset.kind = "pressed";
  };
  try {
    while (pressedS === null) await nextFrame();
  } finally {
    $("target").onpointerdown = null;
  }
  await until(pressedS + Math.max(toS, 0) + IN_TRANSIT_S);
  // However early the window starts, the eyes were not on the button before they could find it.
  const start = Math.max(pressedS + fromS, Math.min(shownS + 0.35, pressedS));
  return ask("collect_window", { step, start, end: Math.max(pressedS + toS, start) });
}

async function lookAway({ step, points: [point] }) {
  const edge = point.map((value) => Math.min(Math.max(value, 0.06), 0.94));
  const { style } = $("target");
  style.rotate = `${Math.atan2(point[1] - edge[1], point[0] - edge[0])}rad`;
  const [end] = (await present("arrow", () => edge, AWAY_S, { patient: false })).at(-1);
  beep();
  announce("");
  await until(end + 0.6);
  return ask("collect_window", { step, start: end - AWAY_KEPT_S, end });
}

const SHOWS = { grid: dot, dots: dot, pursuit: sweep, click, off_screen: lookAway };

async function collect({ window_s, ...job }, tally) {
  announce("Get ready");
  await until(graphTime() + 1); // by now the window has its full size
  const { sitting, total, steps } = await ask("collect_start", { ...job, screen_px: stagePx() });
  Object.assign(tally, { sitting, total, done: total - steps.length, frames: 0 });
  let told;
  for (const step of steps) {
    Object.assign($("progress"), { hidden: false, max: total, value: tally.done });
    const instruction = INSTRUCTIONS[step.task];
    if (told !== instruction[0]) await instruct(...instruction);
    told = instruction[0];
    const frames = await untilSeen(() => SHOWS[step.task](step, window_s));
    tally.frames += frames;
    tally.done += frames > 0;
  }
}

export function offerCollection(job) {
  $("collecting").hidden = false;
  $("calibrating").hidden = $("size").hidden = $("measure").hidden = true;
  $("collect-about").textContent = `Of ${job.subject}, into ${job.output}.`;
  let unfinished = null;
  $("collect").onclick = async () => {
    say($("notice"), null);
    sound ??= new AudioContext();
    const tally = {};
    try {
      await onStage(() => collect({ ...job, sitting: unfinished ?? job.sitting }, tally));
    } catch (error) {
      if (!(error instanceof Cancelled)) say($("notice"), `${error.message} What was collected is saved.`);
    }
    if (tally.total) {
      const { sitting, done, total, frames } = tally;
      unfinished = done < total ? sitting : null;
      $("collected").textContent = `Sitting ${sitting}: ${done} of ${total} targets are saved, with ${frames} new frames.`;
      $("collect").textContent = unfinished ? "Resume" : "Collect another sitting";
      $("collect").disabled = !unfinished && job.sitting !== null;
    }
    await ask("collect_stop");
  };
}
