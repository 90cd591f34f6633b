// Draws an estimate: of a design, of the calculator's item, or of a live table.

import { h, icon, patch } from "../lib/dom.js";
import { card, notice, stat } from "../lib/parts.js";
import { numberColumn } from "../lib/table.js";
import { figure, percent, size, usd } from "../lib/words.js";
import { assumptionControls, CLASSES } from "./assumptions.js";
import { setValues, valuesOf } from "./fields.js";
import { grid, pricesNote, usdColumn } from "./parts.js";

const sum = (rows, member) => rows.reduce((total, row) => total + row[member], 0);
const working = (...children) => h("span", { class: "working" }, children);

const UNITS = [numberColumn("RCU", (row) => row.read_units), numberColumn("WCU", (row) => row.write_units)];
const STORED = { title: "Storage", class: "number", cell: (row) => size(row.storage_bytes) };
const MONTH = usdColumn("A month", (row) => row.monthly_usd);

const totals = ({ monthly_usd: monthlyUsd, sources }) => h("dl", { class: "stats" },
  stat("A month", usd(monthlyUsd)),
  stat("Reads", figure(sum(sources, "read_units")), "RCU"),
  stat("Writes", figure(sum(sources, "write_units")), "WCU"),
  stat("Storage", size(sum(sources, "storage_bytes"))));

function bill({ bill: lines, monthly_usd: monthlyUsd }) {
  if (lines.length === 0) return card("The bill", null, h("p", { class: "card-body muted" }, "Nothing is stored, read or written, so there is nothing to pay."));
  const columns = [{ title: "Line", cell: (line) => [line.name, working(line.arithmetic)] }, usdColumn("A month", (line) => line.usd)];
  return card("The bill", null, grid(columns, lines,
    h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, "Total"), h("td", { class: "number" }, usd(monthlyUsd))))));
}

function breakEven({ break_even: { read, write } }) {
  if (read === null || write === null) return null;
  const use = percent(read) === percent(write) ? percent(read) : `${percent(read)} for reads and ${percent(write)} for writes`;
  const ratio = write > 0 && `: for writes, when the peak is more than ${figure(1 / write)} times the mean`;
  return h("footer", { class: "card-footer" }, h("p", {}, h("strong", {}, "Break-even. "), `On demand is cheaper when the mean use of provisioned capacity is below ${use}`, ratio, "."));
}

function options(estimate) {
  const costs = estimate.options.flatMap((option) => Object.values(option.monthly_usd)).filter((cost) => cost !== null);
  const cheapest = Math.min(...costs);
  // Of equal prices, the first asks for the least commitment.
  const best = estimate.options.find((option) => Object.values(option.monthly_usd).includes(cheapest));
  const { peak_ratio: peakRatio, target_percent: target } = estimate.assumptions;
  const notes = { provisioned: `${figure(peakRatio)} times the mean`, auto_scaled: `${target}% used` };
  const noteOn = ({ mode }) => notes[mode] ?? (mode.startsWith("reserved") && "the peak, in the blocks of 100 that pay off");
  const cell = (option, cost) => (cost === null ? h("span", { class: "muted" }, "Not offered")
    : [option === best && cost === cheapest && cost > 0 && h("span", { class: "badge ok" }, icon("ok"), "Cheapest"), " ", usd(cost)]);
  return card("Ways to pay", "a month", grid([
    { title: "Capacity", cell: (option) => [option.title, working(noteOn(option))] },
    ...CLASSES.map(([name, title]) => ({ title, class: "number", cell: (option) => cell(option, option.monthly_usd[name]) })),
  ], estimate.options), breakEven(estimate));
}

const patterns = (rows) => card("By pattern", "units a call, and the cost on demand", grid([
  { title: "Pattern", cell: (row) => [row.name, row.steps.map((step) => working(step.index !== null && `${step.index}, `, step.arithmetic))] },
  numberColumn("Calls/s", (row) => row.calls_per_s), ...UNITS, MONTH,
], rows));

function regions({ regions: count, recovered_regions: recovered }) {
  const recovery = recovered > 0 && `point-in-time recovery${count > 1 ? ` in ${recovered}` : ""}`;
  const words = [count > 1 && `${count} Regions`, recovery].filter(Boolean);
  return words.length > 0 && working(words.join(", "));
}

const sources = (rows) => card("By table and index", "units a second; a table's include its local indexes", grid([
  { title: "Name", cell: (row) => (row.index === null ? [row.table, regions(row)] : [row.index, working(`global index of ${row.table}`)]) },
  ...UNITS, STORED, MONTH,
], rows));

function projections({ table, index, current, choices }) {
  const name = ({ projection, included, unserved }) => [
    projection, " ", projection === current && h("span", { class: "badge info" }, "Current"),
    projection === "INCLUDE" && working(included.join(", ") || "No pattern needs more than the keys"),
    unserved.length > 0 && h("span", { class: "working warning toned" }, icon("warning"), ` Cannot serve ${unserved.join(", ")}`),
  ];
  return card(`Projections of ${index}`, `in ${table}`, grid([{ title: "Projection", cell: name }, ...UNITS, STORED, usdColumn("Whole bill", (row) => row.monthly_usd)], choices));
}

const figures = (estimate) => [
  estimate.warnings.map((text) => notice("warning", text)),
  estimate.unpriced?.length > 0 && notice("warning", `Too unfinished to price, and left out: ${estimate.unpriced.join(", ")}.`),
  totals(estimate),
  h("div", { class: "cost-pair" }, bill(estimate), options(estimate)),
  estimate.patterns?.length > 0 && patterns(estimate.patterns),
  estimate.sources.length > 0 && sources(estimate.sources),
  estimate.projections?.map(projections),
  pricesNote(estimate.prices),
];

/** With `onAssumptions`, it also offers the billing options, and calls that with each valid change. */
export function drawEstimate(holder, estimate, onAssumptions) {
  if (!holder.querySelector(":scope > .estimate")) {
    const controls = onAssumptions && card("Billing", null, assumptionControls(true));
    holder.replaceChildren(h("div", { class: "estimate stack" }, controls, h("div", { class: "stack" })));
  }
  const { firstChild: controls, lastChild: body } = holder.firstChild;
  if (onAssumptions) {
    if (!controls.contains(document.activeElement)) setValues(controls, estimate.assumptions);
    controls.onchange = ({ target }) => target.reportValidity() && !controls.querySelector(":invalid")
      && onAssumptions({ ...estimate.assumptions, mode: null, table_class: null, ...valuesOf(controls) });
  }
  patch(body, figures(estimate));
}
