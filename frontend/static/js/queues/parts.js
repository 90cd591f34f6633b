// What the queues' pages share.

import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";

export const REFRESH_S = 2;

export const queueLink = (name) => h("a", { href: `/queues/${name}/` }, name);

/** Why the queue's counts or its dead letters are not as they should be, if so. */
export function trouble({ counts, dead_letter_queue_missing: isMissing }) {
  if (!counts) return "None of its ranges answers.";
  if (counts.unreachable_ranges) return `Not counted: ${count(counts.unreachable_ranges, "range")} out of reach.`;
  return isMissing && "Its dead-letter queue is gone, so failing messages keep coming back.";
}
