// What the queues' pages share.

import { tableHead, tableRow } from "../cluster/parts.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { rest } from "../lib/rest.js";

export const REFRESH_S = 2;

export const queueLink = (name) => h("a", { href: `/queues/${name}/` }, name);

export const table = (columns, rows, keyOf) => h("table", { class: "data" }, tableHead(columns),
  h("tbody", {}, rows.map((row) => tableRow(columns, row, { "data-key": keyOf(row) }))));

/** Why the queue's counts or its dead letters are not as they should be, if so. */
export function trouble({ counts, dead_letter_queue_missing: isMissing }) {
  if (!counts) return "None of its ranges answers.";
  if (counts.unreachable_ranges) return `Not counted: ${count(counts.unreachable_ranges, "range")} out of reach.`;
  return isMissing && "Its dead-letter queue is gone, so failing messages keep coming back.";
}

/** Read `path` every few seconds while the page is seen. Returns a function that reads it at once. */
export function watch(path, onReply, onError, isPaused = () => false) {
  let turn = 0;
  async function refresh() {
    const mine = ++turn;
    await rest("GET", path).then((reply) => mine === turn && onReply(reply), (error) => mine === turn && onError(error));
  }
  async function poll() {
    if (!document.hidden && !isPaused()) await refresh();
    setTimeout(poll, 1000 * REFRESH_S);
  }
  poll();
  return refresh;
}
