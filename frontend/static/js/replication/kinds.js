// The kinds of write. Each has a shape of its own. Everyday ones take their zone's colour, and the others a tone.

import { svg } from "../lib/dom.js";

const CIRCLE = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0";
const SQUARE = "M-3.7-3.7h7.4v7.4h-7.4z";
const LARGE = "M-6-4.5h12v9h-12z";

export const KINDS = new Map(Object.entries({
  append: { label: "Append", meaning: "to a range's leader", path: CIRCLE },
  shipment: { label: "Shipment", meaning: "on to its followers", path: CIRCLE, hollow: true },
  index_feed: { label: "Index feed", meaning: "to a global index", path: "M0-4.5 4.5 3.5h-9z" },
  replica_write: { label: "Replica write", meaning: "to a key's home", path: SQUARE },
  hint: { label: "Hint", meaning: "to or from a stand-in", path: "M0-5.5 5.5 0 0 5.5-5.5 0z", tone: "warning" },
  repair: { label: "Repair", meaning: "by a read, or by anti-entropy", path: "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z", tone: "ok" },
  catch_up: { label: "Catch-up", meaning: "what a follower missed", path: "M-5-4.5 0-1.5 5-4.5v5L0 5-5 .5z", tone: "ok" },
  snapshot: { label: "Snapshot", meaning: "a whole range", path: LARGE, tone: "ok", hollow: true },
  move: { label: "Move", meaning: "a range to its new node", path: LARGE, tone: "info" },
}));

export const CROSS = "M-3.5-3.5 3.5 3.5M3.5-3.5-3.5 3.5";

export function shape(kind) {
  const { path, hollow, tone } = KINDS.get(kind);
  return svg("path", { class: ["shape", hollow && "hollow", tone], d: path });
}

export const symbol = (...children) => svg("svg", { class: "symbol", viewBox: "-8 -8 16 16", "aria-hidden": true }, children);

/** The sum of one member over the counts that match every member of `where`. */
export const total = (counts, member, where = {}) =>
  counts.reduce((sum, count) => (Object.entries(where).every(([name, value]) => count[name] === value) ? sum + count[member] : sum), 0);
