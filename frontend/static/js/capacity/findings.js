// What the metrics say in words: who is throttling, why, and which keys are busiest.

import { h } from "../lib/dom.js";
import { status } from "../lib/parts.js";
import { numberColumn, tableParts } from "../lib/table.js";
import { clock, count } from "../lib/words.js";
import { showValue } from "../lib/values.js";

const RECENT_S = 10;

const KEY_COLUMNS = [
  {
    title: "Key",
    cell: ({ key, index }) => [
      Object.values(key).map((value) => showValue(value)),
      index && h("span", { class: "muted small" }, `in ${index}`),
    ],
  },
  numberColumn("RCU", (load) => load.read_units),
  numberColumn("WCU", (load) => load.write_units),
  numberColumn("Throttles", (load) => load.throttles),
];

export function verdict({ throttles: [latest], at }) {
  if (!latest) return status("ok", "No throttling");
  const cause = latest.index ? `the index ${latest.index}` : "the table's own limits";
  if (latest.last_at > at.at(-1) - RECENT_S) return status("error", `Throttled by ${cause}`);
  return status("warning", `Last throttled at ${clock(latest.last_at)}, by ${cause}`);
}

export function throttles(metrics) {
  if (metrics.throttles.length === 0) return h("li", { class: "muted" }, "No request was throttled.");
  return metrics.throttles.map((throttle) => h("li", { "data-key": [throttle.index, throttle.direction, throttle.cause].join(" ") },
    h("strong", {}, throttle.explanation),
    h("span", {}, throttle.remedy),
    h("span", { class: "muted small" }, `${count(throttle.count, "time")}, last at ${clock(throttle.last_at)}`),
    h("code", { class: "muted small" }, throttle.reason)));
}

export function hotKeys({ hot_keys: loads }) {
  if (loads.length === 0) return h("tbody", {}, h("tr", {}, h("td", { class: "muted" }, "No key was read or written.")));
  return tableParts(KEY_COLUMNS, loads);
}
