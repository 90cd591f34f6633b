// What the import page and the history both show of a transfer.

import { delegate, h, icon } from "../lib/dom.js";
import { toast } from "../lib/dialogs.js";
import { rest } from "../lib/rest.js";

const STATES = {
  uploading: ["Uploading", "info", "upload"],
  checking: ["Checking", "info", "search"],
  ready: ["Ready to start", "info", "pause"],
  unreadable: ["Unreadable", "error", "error"],
  running: ["Running", "info", "play"],
  cancelling: ["Cancelling", "warning", "stale"],
  done: ["Done", "ok", "ok"],
  failed: ["Failed", "error", "error"],
  cancelled: ["Cancelled", "neutral", "close"],
};
export const FORMAT_NAMES = {
  "dynamodb-json": "DynamoDB JSON", "typed-csv": "Typed CSV", scan: "Scan output", "batch-write": "Batch writes",
  csv: "CSV", json: "JSON", jsonl: "JSON Lines",
};

export const exact = (number) => number.toLocaleString("en");
export const isAtWork = ({ state }) => ["checking", "running", "cancelling"].includes(state);
export const hasEnded = ({ state }) => ["done", "failed", "cancelled"].includes(state);

export function badge(transfer) {
  const [words, tone, symbol] = transfer.state === "done" && transfer.refused ? ["Done, with refusals", "warning", "warning"] : STATES[transfer.state];
  return h("span", { class: ["badge", tone] }, icon(symbol), words);
}

export const bar = (done, total) => h("progress", { "aria-label": "Progress", max: total || null, value: total ? done : null });

export const progressWords = ({ rows_done, rows_total }) => `${exact(rows_done)}${rows_total === null ? "" : ` of ${exact(rows_total)}`} rows`;

export const stepButton = (transfer, step, label, small) =>
  h("button", { type: "button", class: ["button", small && "small"], "data-step": step, "data-id": transfer.id, "data-key": step, "data-needs": "operator" }, label);

export const downloadLink = (transfer, what, label, small) =>
  h("a", { class: ["button", small && "small"], href: `/api/v1/transfers/${transfer.id}/${what}/`, download: true }, icon("download"), label);

/** Tell everything on the page that shows transfers to look again. */
export const changed = () => document.dispatchEvent(new Event("transfers"));

/** Call `refresh` now, on every change, and again after a pause that is short while it gives true. */
export function poll(refresh) {
  let timer;
  let turn = 0;
  async function again() {
    clearTimeout(timer);
    const mine = ++turn;
    const isBusy = await refresh(() => mine === turn);
    if (mine === turn) timer = setTimeout(again, isBusy ? 500 : 5000);
  }
  document.addEventListener("transfers", again);
  again();
}

delegate("click", "[data-step]", async ({ dataset: { step, id } }) => {
  const call = step === "delete" ? rest("DELETE", `transfers/${id}/`) : rest("POST", `transfers/${id}/${step}/`);
  await call.catch((error) => toast(error.message, "error"));
  changed();
});
