// What the import page and the history both show of a transfer.

import { h, icon } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { exact } from "../lib/words.js";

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

export const READ_FORMAT_NAMES = { ...FORMAT_NAMES, excel: "Excel workbook", ion: "Amazon Ion" };

export const isAtWork = ({ state }) => ["checking", "running", "cancelling"].includes(state);
export const hasEnded = ({ state }) => ["done", "failed", "cancelled"].includes(state);

export function stateBadge(transfer) {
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

/** Like `poll`, and also on every change. The pause is short while `isBusy()`. */
export const watch = (ask, draw, isBusy, report) =>
  document.addEventListener("transfers", poll(ask, draw, () => (isBusy() ? 500 : 5000), report));

onAction("[data-step]", ({ dataset: { step, id } }) =>
  (step === "delete" ? rest("DELETE", `transfers/${id}/`) : rest("POST", `transfers/${id}/${step}/`)).finally(changed));
