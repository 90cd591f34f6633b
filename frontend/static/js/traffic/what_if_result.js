// One what-if: what it changes, how far it has got, and what it measured.

import { h } from "../lib/dom.js";
import { badge, cardHeader, notice, stat } from "../lib/parts.js";
import { dataTable, scroller } from "../lib/table.js";
import { count, duration, figure, percent, sentence, size, usd } from "../lib/words.js";
import { patternName, patternView } from "./pattern_view.js";

const WAITS = {
  recording: "Recording the next calls of this pattern, with the writes around them. Keep your application running.",
  queued: "Waiting for a worker.",
  running: "Running the requests again on both copies.",
};
const LEAST_USD = 0.005;

export const isUnderWay = (run) => run.state in WAITS;

export const breaks = ({ failed, differed, after }) => failed + differed + after.shortfalls.length > 0;

export const heldBy = ({ projection, included }) =>
  ({ ALL: "all attributes", KEYS_ONLY: "keys only", INCLUDE: `the keys and ${included.join(", ")}` })[projection];

export function titleOf({ changes: { indexes, projections = [], rewrites = [], billing } }) {
  if (!indexes) return "Try an index";
  return sentence([
    ...indexes.map(({ table, name }) => `add the index ${name} to ${table}`),
    ...projections.map((change) => `let ${change.index} hold ${heldBy(change)}`),
    ...rewrites.map(({ index }) => (indexes.length ? "query it" : `query ${index || "the table"}`)),
    billing && (billing.mode === "on_demand" ? "bill on demand" : "provision capacity"),
  ].filter(Boolean).join(", and ") || "change nothing");
}

const provisoOf = (result) => (result.unrecorded_writes.length ? ", without unrecorded writes" : "");

export function verdictOf(result) {
  const saving = result.saving_usd_a_month;
  const change = saving > 0 ? `Saves ${usd(saving)} a month` : `Costs ${usd(-saving)} more a month`;
  return (Math.abs(saving) < LEAST_USD ? "Costs the same" : change) + provisoOf(result);
}

function unrecordedNotice({ table, writes_a_month: writes, usd_a_month: cost }, saving) {
  const advice = "To measure them, record a whole run with its values.";
  if (writes === null) return notice("warning", `The recording holds no write to ${table}, so what the index costs in writes is left out. ${advice}`);
  const rest = saving > cost ? `leave a saving of ${usd(saving - cost)}` : "leave no saving";
  return notice("warning", `Left out: ${table} gets about ${count(Math.round(writes), "write")} a month of kinds that the recording missed. `
    + `At one index entry each, they would cost about ${usd(cost)} a month on demand and ${rest}. ${advice}`);
}

const shift = (before, after, words) => (words(before) === words(after) ? words(after)
  : h("span", { class: ["shift", after < before ? "ok" : "warning"] }, h("span", { class: "muted" }, words(before), " → "), h("strong", {}, words(after))));

const shiftColumn = (title, member, words = figure) => ({ title, class: "number", cell: ({ before, after }) => shift(before[member], after[member], words) });

const answersOf = ({ failed, differed, uncompared, rewritten }) => h("div", { class: "row" },
  rewritten > 0 && badge("info", "Now a Query"),
  failed > 0 && badge("error", `${figure(failed)} would fail`),
  differed > 0 && badge("warning", `${figure(differed)} would differ`),
  uncompared > 0 && badge("neutral", `${figure(uncompared)} not compared`),
  !(failed || differed || uncompared) && h("span", { class: "muted" }, "Same"));

const PATTERN_COLUMNS = [
  { title: "Pattern", cell: (pattern) => patternView(pattern) },
  shiftColumn("Calls", "calls"),
  shiftColumn("Read units", "read_units"),
  shiftColumn("Write units", "write_units"),
  shiftColumn("A month, on demand", "usd_a_month", usd),
  { title: "Answers", cell: answersOf },
];

const BILL_COLUMNS = [
  { title: "Line", cell: ({ name }) => name },
  { title: "Arithmetic", cell: ({ arithmetic }) => arithmetic },
  { title: "A month", class: "number", cell: (line) => usd(line.usd) },
];

function noticesOf(result) {
  const { failed, differed, uncompared, left_out: leftOut, after } = result;
  return [
    result.unrecorded_writes.map((writes) => unrecordedNotice(writes, result.saving_usd_a_month)),
    failed > 0 && notice("error", `${count(failed, "request")} would now fail. What fails is not billed, so that is no saving.`),
    differed > 0 && notice("warning", `${count(differed, "request")} would answer differently.`),
    after.shortfalls.map(({ table, index, direction, needed, provisioned }) => notice("error",
      `${index ?? table} needs ${figure(needed)} ${direction} units a second and has ${figure(provisioned)}, so about ${percent(1 - provisioned / needed)} of those would be throttled.`)),
    !breaks(result) && notice("ok", "No request would fail or answer differently."),
    uncompared > 0 && notice("info", `${count(uncompared, "read")} stopped before the last page. Which items such a read gets is chance, so those answers are not compared.`),
    leftOut > 0 && notice("info", `${count(leftOut, "request")} on tables that the recording did not copy ${leftOut === 1 ? "is" : "are"} left out.`),
    result.is_resized && notice("info", "On both sides, provisioned capacity is sized for the busiest second, so that the change shows in the price."),
  ];
}

const exampleRow = (label, text) => text && [h("dt", {}, label), h("dd", {}, h("pre", { class: "example" }, text))];

const examplesOf = (pattern) => pattern.examples.map(({ words, request, before, after }) => h("dl", { class: "facts" },
  h("dt", {}, patternName(pattern)), h("dd", {}, h("strong", {}, words)), exampleRow("Request", request), exampleRow("Before", before), exampleRow("After", after)));

function volumeOf(changes, { seconds }) {
  if (changes.rates.length) return "at each pattern's rate in the last hour";
  return changes.runs_a_month ? `in which the recording happens ${count(changes.runs_a_month, "time")}` : `at the rate of the recording's ${duration(seconds)} of traffic`;
}

function measured({ result, changes }) {
  const { before, after, saving_usd_a_month: saving } = result;
  const examples = result.patterns.flatMap(examplesOf);
  const figures = (label, member, words) => stat(label, words(after[member]), `was ${words(before[member])}`);
  return [
    h("div", { class: "card-body stack" },
      h("dl", { class: "stats" },
        stat(saving > -LEAST_USD ? "Measured saving" : "Measured extra cost", usd(Math.abs(saving)),
          `a month${before.usd_a_month ? `, ${percent(Math.abs(saving) / before.usd_a_month)}` : ""}${provisoOf(result)}`,
          breaks(result) ? "error" : Math.abs(saving) >= LEAST_USD && (saving > 0 && !provisoOf(result) ? "ok" : "warning")),
        figures("A month", "usd_a_month", usd), figures("Read units", "read_units", figure), figures("Write units", "write_units", figure), figures("Stored", "stored_bytes", size)),
      noticesOf(result),
      h("p", { class: "muted" }, `Units are those of one run. Dollars are for a month ${volumeOf(changes, result)}, and include each index's storage and its share of the recorded writes.`)),
    scroller(dataTable(PATTERN_COLUMNS, result.patterns), "By pattern"),
    examples.length > 0 && h("div", { class: "card-body stack" }, h("h3", {}, "Examples"), examples),
    h("footer", { class: "card-footer" }, h("details", {}, h("summary", {}, "The two bills"), h("div", { class: "stack" },
      [["Before", before], ["After", after]].map(([side, { bill }]) => [h("h3", {}, side), scroller(dataTable(BILL_COLUMNS, bill, { key: ({ name }) => name }), side)])))),
  ];
}

export function runCard(run) {
  const cancel = isUnderWay(run) ? [h("button", { type: "button", class: "button small", "data-needs": "operator", "data-cancel": run.id }, "Cancel")] : [];
  const waiting = isUnderWay(run)
    ? [h("p", { role: "status" }, WAITS[run.state]), h("progress", { value: run.state === "running" && run.progress, "aria-label": "Progress" })]
    : notice(run.error ? "error" : "info", run.error || "It was cancelled.");
  return h("section", { class: "card", "aria-label": "Measurement", "data-key": `run-${run.id}` },
    cardHeader(titleOf(run), null, ...cancel), run.result ? measured(run) : h("div", { class: "card-body stack" }, waiting));
}
