// Which monitor to calibrate on, and how large it is.

import { $, element } from "./dom.js";
import { ask } from "./link.js";

const CARD_MM = 85.6;
const given = new URLSearchParams(location.hash.slice(1)).get("mm")?.split("x").map(Number);
let known = [];
let screens = [];
let measured = null; // by the card, for one monitor

const devicePx = (width, height, ratio) => [width, height].map((css) => Math.round(css * ratio));
const nameOf = (monitor) => `${monitor.width}x${monitor.height} at ${monitor.availLeft}`;

export const chosen = () => screens[$("monitor").selectedIndex];

// Only in full screen is this exact whatever the browser's zoom.
export const stagePx = () => devicePx(innerWidth, innerHeight, devicePixelRatio);

export function sizeMm(px, monitor = screen) {
  if (measured?.monitor === nameOf(monitor)) {
    return { mm: px.map((side) => side * measured.mmPerPx), how: "by the card" };
  }
  if (given) return { mm: given, how: "as you gave it" };
  const matches = known.filter((one) => one.px.every((side, n) => Math.abs(side - px[n]) <= 2));
  const alike = new Set(matches.map((one) => `${one.mm}`)).size === 1;
  // Systems report some televisions and projectors as 16 by 9 mm, or 160 by 90.
  return alike && matches[0].mm[0] > 170 ? { mm: matches[0].mm, how: "as the system reports" } : {};
}

function describe() {
  const monitor = chosen() ?? screen;
  const px = devicePx(monitor.width, monitor.height, monitor.devicePixelRatio ?? devicePixelRatio);
  const { mm, how } = sizeMm(px, monitor);
  $("size").textContent = mm
    ? `It is ${mm.map(Math.round).join(" × ")} mm, ${how}.`
    : "Its size is unknown, so figures in degrees will assume 24 inches.";
}

function drawCard() {
  $("card").style.width = `${$("card-width").value}px`;
}

$("find-monitors").hidden = !screen.isExtended;
$("find-monitors").onclick = async () => {
  const details = await getScreenDetails();
  screens = details.screens;
  $("monitor").replaceChildren(
    ...screens.map((one, n) => element("option", one.label || `Monitor ${n + 1}`)),
  );
  $("monitor").selectedIndex = screens.indexOf(details.currentScreen);
  [$("monitor").hidden, $("find-monitors").hidden] = [false, true];
};
$("monitor").onchange = describe;
$("card-width").oninput = drawCard;
$("measure").onclick = () => (drawCard(), $("ruler").showModal());
$("ruler").onclose = () => {
  if ($("ruler").returnValue !== "use") return;
  const mmPerPx = CARD_MM / ($("card-width").value * devicePixelRatio);
  measured = { monitor: nameOf(screen), mmPerPx };
  $("ruler").returnValue = "";
  describe();
};
addEventListener("resize", describe);
describe();
ask("monitors").then(({ monitors }) => ((known = monitors), describe()));
