// The Stream tab. The cursor lives here and the server keeps nothing, so a paused, hidden or closed page costs
// nothing, and a quiet table is asked less and less often.

import { byId, icon } from "../lib/dom.js";
import { badge, empty } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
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
let refresh;
let isPaused = false;

// Even a paused page makes its first read, which is what fixes "now".
const isResting = () => tail.state === "ended" || (isPaused && tail.position.cursor);

function show() {
  const state = isPaused && tail.state !== "ended" ? "paused" : tail.state;
  if (stateBadge.dataset.state !== state) {
    const [tone, symbol, words] = STATES[state];
    stateBadge.dataset.state = state;
    stateBadge.replaceChildren(badge(tone, words, symbol));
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

function accept(reply) {
  // The cursor stays where it was, so what arrives during a pause is read again after it.
  if (!reply || isResting()) return;
  const { records, cursor, more } = reply;
  add(records);
  tail.position = { cursor };
  tail.state = cursor === null ? "ended" : more ? "behind" : "live";
  tail.delayMs = more ? CATCH_UP_MS : records.length ? BUSY_MS : Math.min(Math.max(tail.delayMs * 1.25, BUSY_MS), IDLE_MS);
  problem.textContent = cursor === null ? "This stream was turned off, and has been read to its end." : "";
  show();
}

function fail(error) {
  if (!error) return;
  tail.state = error.isPassing ? "retrying" : "ended";
  const hasExpired = error.body?.code === "ExpiredIteratorException";
  problem.textContent = hasExpired ? "The place in the stream is lost after 15 minutes without a read. Choose where to start again." : `The stream could not be read. ${error.message}`;
  show();
}

function setPaused(paused) {
  isPaused = paused;
  show();
  refresh?.();
}

function begin(start) {
  tail = { position: { start }, state: "opening", delayMs: BUSY_MS, seen: 0, sizes: [] };
  for (const button of startButtons) button.ariaPressed = button.dataset.start === start;
  list.replaceChildren();
  problem.textContent = "";
  waiting.replaceChildren(empty("stream", "No changes yet", start === "latest" ? "Write to the table, and the change appears here." : "The stream holds nothing from the last 24 hours. New changes appear here."));
  setPaused(false);
}

for (const button of startButtons) button.addEventListener("click", () => begin(button.dataset.start));
pauseButton.addEventListener("click", () => setPaused(!isPaused));

begin("latest");
refresh = poll(() => !isResting() && call("stream", tail.position), accept, () => !isResting() && tail.delayMs, fail);
