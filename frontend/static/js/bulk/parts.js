// What the list of bulk edits and the page of one both show.

import { h } from "../lib/dom.js";
import { badge } from "../lib/parts.js";

const STATES = {
  previewing: ["info", "Counting", "search"],
  ready: ["info", "Ready to start", "pause"],
  running: ["info", "Running", "play"],
  cancelling: ["warning", "Stopping", "stale"],
  done: ["ok", "Done", "ok"],
  failed: ["error", "Failed", "error"],
  cancelled: ["neutral", "Cancelled", "close"],
};

export const VERBS = { update: "Update", delete: "Delete", undo: "Undo" };

export const isAtWork = ({ state }) => ["previewing", "running", "cancelling"].includes(state);

export function stateBadge({ state, skipped, failed }) {
  if (state !== "done" || skipped + failed === 0) return badge(...STATES[state]);
  return badge("warning", failed > 0 ? "Done, with failures" : "Done, with skips", "warning");
}

/** It moves to and fro while the total is not known. */
export const bar = ({ done, total }) => h("progress", { "aria-label": "Progress", max: total || null, value: total ? done : null });

export const tableLink = (name) => h("a", { href: `/tables/${name}/` }, name);

export const openEdit = ({ id }) => location.assign(`/bulk-edits/${id}/`);
