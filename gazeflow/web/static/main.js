import { offerCollection } from "./collect.js";
import { $, say } from "./dom.js";
import { ask, closed, on } from "./link.js";
import { startLive } from "./live.js";
import { keepPreviewing } from "./preview.js";
import { calibrate, correct, validate } from "./procedures.js";
import { showResult } from "./result.js";
import { Cancelled, onStage } from "./stage.js";

const choices = new URLSearchParams(location.hash.slice(1));
let profile = null;
let dots = [];

function show(view) {
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-current", button.dataset.view === view);
    $(button.dataset.view).hidden = button.dataset.view !== view;
  }
}

function screenWarning({ calibrated, screen: fitted }) {
  const reshaped = Math.abs((fitted.width_px / fitted.height_px) * (screen.height / screen.width) - 1);
  // The browser's zoom changes the ratio, so a monitor may match with it or without.
  const sameWidth = [1, devicePixelRatio].some((ratio) => Math.abs(screen.width * ratio - fitted.width_px) <= 2);
  if (!calibrated || (sameWidth && reshaped < 0.02)) return null;
  return `The profile is for a screen of ${fitted.width_px}x${fitted.height_px}. If this is another, calibrate again.`;
}

async function refresh() {
  profile = await ask("profile");
  $("state").textContent = profile.calibrated ? "Calibrated" : "Not calibrated";
  $("validate").disabled = $("correct").disabled = !profile.calibrated;
  showResult(profile, dots);
}

function perform(button, procedure, viewAfter) {
  $(button).onclick = async () => {
    say($("notice"), null);
    const job = { kept: "Your profile is as it was." };
    try {
      await onStage(() => procedure(job));
      await refresh();
      show(viewAfter);
    } catch (error) {
      say($("notice"), `${error instanceof Cancelled ? "Cancelled." : error.message} ${job.kept}`);
      await ask("calibration_cancel");
      await refresh();
    }
  };
}

perform("calibrate", async (job) => {
  await calibrate($("pattern").value, choices.get("output"));
  [dots, job.kept] = [[], "The new calibration is saved, but not validated."];
  dots = await validate();
}, "result");
perform("validate", async () => (dots = await validate()), "result");
perform("correct", correct, "live");
if (choices.has("collect")) offerCollection(JSON.parse(choices.get("collect")));

for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => show(button.dataset.view);
}
closed.catch((error) => {
  say($("notice"), error.message);
  // Each command that was under way fails with this same error.
  addEventListener("unhandledrejection", (event) => event.reason === error && event.preventDefault());
});
show(choices.get("view") === "live" ? "live" : "setup");
keepPreviewing();
await refresh();
startLive(() => profile.screen);
on("status", ({ nodes }) => {
  const reported = Object.values(nodes).find((node) => node.info.warning)?.info.warning;
  say($("warning"), choices.has("collect") ? null : (reported ?? screenWarning(profile)));
});
