// A request's trace as a timeline: a bar for each call, with lines where a quorum was reached and the client answered.

import { h, icon, svg } from "../lib/dom.js";
import { nodeLink } from "../lib/parts.js";
import { scroller, tableHead } from "../lib/table.js";
import { count, milliseconds } from "../lib/words.js";

// A straggler that waits out a timeout would squeeze the request itself into one pixel.
const MAX_OVERHANG = 2.5;

const OUTCOMES = {
  ok: ["ok", "Answered"],
  not_sent: ["error", "Unreachable"],
  no_reply: ["error", "No answer"],
  abandoned: ["neutral", "Abandoned"],
  pending: ["neutral", "Still waiting"],
};

const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

function lane(trace, axisMs, ...shapes) {
  const at = (ms) => `${(100 * ms) / axisMs}%`;
  const line = (kind, ms) => svg("line", { class: kind, x1: at(ms), x2: at(ms), y1: 0, y2: "100%" });
  return h("td", { class: "lane" }, svg("svg", { "aria-hidden": true },
    trace.quorums.map((quorum) => line("quorum", quorum.at_ms)), line("answered", trace.answered_ms), shapes));
}

function bar(tone, fromMs, toMs, axisMs) {
  const [from, to] = [fromMs, toMs].map((ms) => (100 * Math.min(ms, axisMs)) / axisMs);
  return [
    svg("rect", { class: ["span", tone], x: `${from}%`, width: `${Math.max(0.8, to - from)}%`, y: 10, height: 12, rx: 3 }),
    toMs > axisMs && svg("text", { class: "overhang", x: "100%", dx: 2, y: 20 }, "›"),
  ];
}

function callRow(trace, axisMs, call) {
  const [tone, label] = OUTCOMES[call.outcome] ?? ["warning", words(call.outcome)];
  const isLate = (call.ended_ms ?? Infinity) > trace.answered_ms;
  return h("tr", { class: ["call", isLate && "late"], title: call.detail },
    h("th", { scope: "row" }, words(call.kind), call.purpose && h("span", { class: "badge" }, words(call.purpose))),
    h("td", {}, `${call.zone} → `, nodeLink(call.node)),
    lane(trace, axisMs, bar(tone === "ok" ? "info" : tone, call.sent_ms, call.ended_ms ?? Infinity, axisMs)),
    h("td", { class: "number" }, call.sent_ms.toFixed(1), call.ended_ms !== null && `–${milliseconds(call.ended_ms)}`),
    h("td", {}, h("span", { class: ["status", tone] }, icon(tone === "neutral" ? "stale" : tone), isLate && tone === "ok" ? "Answered later" : label)));
}

function momentRow(trace, axisMs, kind, label, ms, note) {
  return h("tr", { class: ["moment", kind] },
    h("th", { scope: "row", colspan: 2 }, label),
    lane(trace, axisMs, svg("circle", { class: kind, cx: `${(100 * ms) / axisMs}%`, cy: 16, r: 4.5 })),
    h("td", { class: "number" }, milliseconds(ms)),
    h("td", {}, note));
}

export function timeline(trace) {
  const lastMs = Math.max(trace.answered_ms, ...trace.calls.map((call) => call.ended_ms ?? Infinity));
  const axisMs = Math.min(lastMs, MAX_OVERHANG * trace.answered_ms);
  const rows = [
    ...trace.calls.map((call) => [call.sent_ms, callRow(trace, axisMs, call)]),
    ...trace.quorums.map(({ at_ms: ms, nodes }) => [ms, momentRow(trace, axisMs, "quorum", "Quorum reached", ms, nodes.join(", "))]),
    [trace.answered_ms, momentRow(trace, axisMs, "answered", trace.error ? "Request failed" : "Client answered", trace.answered_ms)],
  ];
  const axis = h("span", { class: "axis" }, h("span", {}, "0"), h("span", {}, milliseconds(axisMs)));
  return [
    scroller(h("table", { class: "data timeline" },
      tableHead(["Call", "Link", { title: axis }, { title: "When", class: "number" }, "Outcome"]),
      h("tbody", {}, rows.toSorted(([one], [other]) => one - other).map(([, row]) => row))), "Calls to nodes"),
    trace.omitted_calls > 0 && h("p", { class: "card-footer muted" }, `${count(trace.omitted_calls, "later call")} not shown.`),
  ];
}
