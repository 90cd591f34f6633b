// The Stream tab. The cursor lives here and the server keeps nothing, so a paused, hidden or closed page costs
// nothing, and a quiet table is asked less and less often.

import { byId, h, icon } from "../lib/dom.js";
import { empty } from "../lib/parts.js";
import { counted } from "../lib/words.js";
import { recordLine } from "./records.js";
import { call } from "../lib/current_table.js";

const MAX_RECORDS = 200;
const MAX_BYTES = 8 * 1024 * 1024;
const CATCH_UP_MS = 100;
const BUSY_MS = 1000;
const IDLE_MS = 5000;
const STATES = {
  opening: ["neutral", "stale", "Opening"],
  live: ["ok", "stream", "Live"],
  behind: ["info", "info", "Catching up"],
  paused: ["neutral", "pause", "Paused"],
  retrying: ["warning", "warning", "Retrying"],
  ended: ["warning", "warning", "Ended"],
};
const [list, waiting, problem, stateBadge, tally, pauseButton] =
  ["records", "waiting", "problem", "state", "tally", "pause"].map(byId);
const startButtons = [...document.querySelectorAll("[data-start]")];

// The reading in progress. A reply for an earlier one is dropped.
let tail;
let timer;
let isPaused = false;

function show() {
  const state = isPaused && tail.state !== "ended" ? "paused" : tail.state;
  if (stateBadge.dataset.state !== state) {
    const [tone, symbol, words] = STATES[state];
    stateBadge.dataset.state = state;
    stateBadge.replaceChildren(h("span", { class: ["badge", tone] }, icon(symbol), words));
    pauseButton.replaceChildren(icon(isPaused ? "play" : "pause"), isPaused ? "Resume" : "Pause");
    pauseButton.disabled = state === "ended";
  }
  tally.textContent = (tail.seen > tail.sizes.length ? `the newest ${tail.sizes.length} of ` : "") + counted(tail.seen, "record");
  waiting.hidden = tail.seen > 0;
}

function add(records) {
  for (const record of records) {
    list.prepend(recordLine(record, () => setPaused(true)));
    tail.sizes.push(record.dynamodb.SizeBytes);
  }
  tail.seen += records.length;
  let bytes = tail.sizes.reduce((sum, size) => sum + size, 0);
  while (tail.sizes.length > MAX_RECORDS || bytes > MAX_BYTES) {
    bytes -= tail.sizes.shift();
    list.lastChild.remove();
  }
}

function accept({ records, cursor, more }) {
  add(records);
  tail.position = { cursor };
  tail.state = cursor === null ? "ended" : more ? "behind" : "live";
  tail.delayMs = more ? CATCH_UP_MS : records.length ? BUSY_MS : Math.min(Math.max(tail.delayMs * 1.25, BUSY_MS), IDLE_MS);
  problem.textContent = cursor === null ? "This stream was turned off, and has been read to its end." : "";
}

function fail(error) {
  tail.state = error.isPassing ? "retrying" : "ended";
  tail.delayMs = IDLE_MS;
  const hasExpired = error.body?.code === "ExpiredIteratorException";
  problem.textContent = hasExpired ? "The place in the stream is lost after 15 minutes without a read. Choose where to start again." : `The stream could not be read. ${error.message}`;
}

async function poll() {
  clearTimeout(timer);
  const asked = tail;
  // Even a paused or hidden page makes its first read, which is what fixes "now".
  if (asked.isReading || asked.state === "ended" || ((isPaused || document.hidden) && asked.position.cursor)) return;
  asked.isReading = true;
  const [reply] = await Promise.allSettled([call("stream", asked.position)]);
  asked.isReading = false;
  // The cursor stays where it was, so what arrives during a pause is read again after it.
  if (asked !== tail || (isPaused && asked.position.cursor)) return;
  if (reply.status === "fulfilled") accept(reply.value);
  else fail(reply.reason);
  show();
  timer = setTimeout(poll, tail.delayMs);
}

function setPaused(paused) {
  isPaused = paused;
  show();
  poll();
}

function begin(start) {
  tail = { position: { start }, state: "opening", delayMs: BUSY_MS, seen: 0, sizes: [], isReading: false };
  for (const button of startButtons) button.ariaPressed = button.dataset.start === start;
  list.replaceChildren();
  problem.textContent = "";
  waiting.replaceChildren(empty("stream", "No changes yet", start === "latest" ? "Write to the table, and the change appears here." : "The stream holds nothing from the last 24 hours. New changes appear here."));
  setPaused(false);
}

for (const button of startButtons) button.addEventListener("click", () => begin(button.dataset.start));
pauseButton.addEventListener("click", () => setPaused(!isPaused));
document.addEventListener("visibilitychange", poll);

begin("latest");
