// Approve or reject samples by keyboard. Only one page of them is ever in the browser.

import { describeGaps, drawCoverage, drawSample } from "./coverage.js";
import { $, element, say } from "./dom.js";
import { ask, closed } from "./link.js";

const [COLUMNS, PAGE] = [5, 20];
const FLAGS = { no_face: "no face", bad_crop: "bad crop", blink: "blink", blur: "blur", look: "looks elsewhere" };
const history = []; // of [ranks, the decision that they had]
let summary = await ask("summary");
let [start, cards, rank] = [null, [], 0];
let pending = Promise.resolve();

const number = (count) => count.toLocaleString("en");
const reasons = ({ flags }) => flags.map((flag) => FLAGS[flag]).join(", ");
const picture = ({ png }) => `data:image/png;base64,${png}`;

// Keys may come faster than answers, and each must meet the sample that the one before left.
function inTurn(action) {
  pending = pending.then(() => (say($("notice"), null), action())).catch((error) => say($("notice"), error.message));
}

async function load(first) {
  ({ cards } = await ask("cards", { start: first, count: PAGE }));
  start = first;
  $("cards").replaceChildren(
    ...cards.map((card, n) => {
      const image = Object.assign(element("img"), { src: picture(card), alt: card.file });
      const map = Object.assign(element("canvas"), { width: 84 });
      drawSample(map, summary.screen, card);
      const item = element("li", image, element("p", element("span"), map));
      item.onclick = () => inTurn(() => go(first + n));
      return item;
    }),
  );
}

function draw() {
  cards.forEach((card, n) => {
    const item = $("cards").children[n];
    item.dataset.decision = card.decision;
    item.className = card.flags.length ? "flagged" : "";
    item.setAttribute("aria-current", start + n === rank);
    item.querySelector("span").textContent = card.decision || reasons(card);
  });
  const card = cards[rank - start];
  const { total, approved, rejected, flagged, flagged_waiting } = summary;
  $("cards").children[rank - start].scrollIntoView({ block: "nearest" });
  $("state").textContent = `${number(flagged)} flagged, ${number(approved)} approved, ${number(rejected)} rejected`;
  $("place").textContent = `${number(rank + 1)} of ${number(total)}: ${reasons(card) || "not flagged"}`;
  $("large").src = picture(card);
  $("about").textContent = [
    `Doubt ${card.doubt.toFixed(1)}. Line ${card.line}: ${card.file}`,
    card.frame !== null && `frame ${card.frame}`,
    card.subject && `subject ${card.subject}`,
    card.sitting && `sitting ${card.sitting}`,
  ].filter(Boolean).join(", ");
  $("gaps").textContent = describeGaps(summary);
  $("reject-flagged").textContent = `Reject the ${number(flagged_waiting)} still flagged`;
  $("reject-flagged").disabled = !flagged_waiting;
  drawCoverage($("map"), summary, card);
}

async function go(wanted) {
  const next = Math.min(Math.max(wanted, 0), summary.total - 1);
  if (start !== next - (next % PAGE)) await load(next - (next % PAGE));
  rank = next;
  draw();
}

async function decide(ranks, decision, next) {
  if (ranks.length) {
    summary = await ask("decide", { ranks, decision });
    history.push([ranks, cards[ranks[0] - start].decision]);
  }
  for (const one of ranks) cards[one - start].decision = decision;
  await go(next);
}

async function undo() {
  if (!history.length) return;
  const [ranks, decision] = history.at(-1);
  summary = await ask("decide", { ranks, decision });
  history.pop();
  start = null;
  await go(ranks[0]);
}

const undecided = () => cards.flatMap((card, n) => (card.decision ? [] : [start + n]));
const KEYS = {
  a: () => decide([rank], "approved", rank + 1),
  r: () => decide([rank], "rejected", rank + 1),
  u: () => decide([rank], "", rank),
  z: undo,
  enter: () => decide(undecided(), "approved", start + PAGE),
  arrowleft: () => go(rank - 1),
  arrowright: () => go(rank + 1),
  arrowup: () => go(rank - COLUMNS),
  arrowdown: () => go(rank + COLUMNS),
  pageup: () => go(rank - PAGE),
  pagedown: () => go(rank + PAGE),
  home: () => go(0),
  end: () => go(Infinity),
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  const forButton = event.key === "Enter" && event.target.tagName === "BUTTON";
  if (!action || forButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  inTurn(action);
});
$("reject-flagged").onclick = () =>
  inTurn(async () => {
    $("reject-flagged").blur();
    const { ranks, ...now } = await ask("reject_flagged");
    [summary, start] = [now, null];
    if (ranks.length) history.push([ranks, ""]);
    await go(summary.first_waiting);
  });
closed.catch((error) => say($("notice"), error.message));
$("name").textContent = `Review of ${summary.name}`;
inTurn(() => go(summary.first_waiting));
