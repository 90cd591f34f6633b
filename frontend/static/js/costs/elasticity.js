// One demand against fixed, auto-scaled and on-demand capacity.

import { Charts } from "../lib/charts.js";
import { h, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { field } from "../lib/fields.js";
import { card } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { DECIMAL_MARKS, encodingField } from "../lib/reading.js";
import { count, exact, percent, usd } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { CLASSES, TARGET } from "./assumptions.js";
import { check, control, readUrl, valuesOf, writeUrl } from "./fields.js";
import { grid, pricesNote, problemOf, usdColumn } from "./parts.js";

const KINDS = { fixed: "Fixed", auto_scaled: "Auto-scaled", on_demand: "On demand" };
const SHAPES = [["daily", "A daily curve"], ["spike", "A spike"], ["growth", "3 days' growth"], ["file", "A CSV file"]];
const UNITS = { min: 1, max: 40000, step: 1 };

const form = document.getElementById("inputs");
const result = document.getElementById("result");
const file = h("input", { type: "file", accept: ".csv,.tsv,.txt,.gz" });
const fileField = field("CSV file", file,
  "A time and requests in each row, a second unless the header says otherwise. Times are minutes, 14:30 or 2026-03-31 14:30.", { class: "field wide" });
const TIME_UNITS = ["millisecond", "second", "minute", "hour", "day", "week"];
const reading = h("div", { class: "wide cost-fields" }, [
  { name: "time_unit", label: "Unit of the times", options: [["", "Detect"], ...TIME_UNITS.map((unit) => [unit, `${unit}s`])] },
  { name: "rate_unit", label: "Unit of the requests", options: [["", "Detect"], ...[...TIME_UNITS.slice(1), "row"].map((unit) => [unit, `per ${unit}`])] },
  { name: "date_order", label: "Order of the dates", options: [["", "Detect"], ["day-first", "Day first"], ["month-first", "Month first"]] },
  { name: "decimal", label: "Decimal mark", options: DECIMAL_MARKS },
].map(control), encodingField());
const fields = (specs, ...more) => h("div", { class: "card-body cost-fields" }, specs.map(control), more);

function elapsed(seconds) {
  const time = new Date(seconds * 1000).toISOString().slice(11, 16);
  return seconds < 86400 ? time : `${Math.floor(seconds / 86400)}d ${time}`;
}

const charts = new Charts(null, document.getElementById("chart-step"), elapsed);
let upload = null;

function uploadedRates() {
  if (file.files.length === 0) throw new Error("Choose a CSV file to see its demand.");
  const body = new FormData();
  body.set("file", file.files[0]);
  for (const [name, value] of Object.entries(valuesOf(reading))) body.set(name, value);
  upload ??= rest("POST", "costs/curve/", body);
  return upload;
}

async function ask() {
  const isFile = form.elements.shape.value === "file";
  fileField.hidden = reading.hidden = !isFile;
  form.elements.base_per_s.disabled = form.elements.peak_per_s.disabled = isFile;
  check(form);
  writeUrl(form);
  const { shape, ...setup } = valuesOf(form);
  for (const name of Object.keys(valuesOf(reading))) delete setup[name];
  return rest("POST", "costs/elasticity/", { ...setup, ...(isFile ? await uploadedRates() : { shape }) });
}

function draw({ demand, outcomes, minutes, requests, step_minutes: stepMinutes, prices }) {
  const span = minutes < 120 ? count(minutes, "minute") : count(minutes / 60, "hour");
  const throttled = ({ throttled_requests: refused }) => (refused === 0 ? "None" : `${exact(refused)} (${percent(refused / requests)})`);
  show("outcomes", card("Outcome", `${count(requests, "request")} in ${span}`, grid([
    { title: "Capacity", cell: ({ kind }) => KINDS[kind] },
    { title: "Throttled requests", class: "number", cell: throttled },
    { title: "Paid for, not used", class: "number", cell: (row) => `${usd(row.wasted_usd)} (${percent(row.wasted_share)})` },
    usdColumn("Cost", (row) => row.usd),
    usdColumn("A month of this", (row) => row.monthly_usd),
  ], outcomes)));
  show("prices", pricesNote(prices));
  const steps = { at: demand.map((_, step) => step * stepMinutes * 60), step_s: stepMinutes * 60 };
  const ceiling = 2.5 * Math.max(...demand);
  charts.draw(steps, new Map(outcomes.map(({ kind, capacity, throttled: refused }) => [document.getElementById(kind), [
    { label: "demand", colour: "--series-1", filled: true, values: demand },
    // An on-demand limit far above the demand would flatten the chart.
    { label: kind === "on_demand" ? "limit, when near" : "capacity", colour: "--muted", dashed: true, values: capacity.map((units) => (kind === "on_demand" && units > ceiling ? null : units)) },
    { label: "throttled", colour: "--error", filled: true, values: refused },
  ]])));
}

const refresh = latest(ask, draw, problemOf(result, form));

document.getElementById("charts").append(...Object.entries(KINDS).map(([id, title]) => h("figure", { id, class: "card chart" },
  h("figcaption", {}, h("h3", {}, title), h("span", { class: "muted small" }, "units/s"), h("span", { class: "chart-values" })),
  h("div", { class: "chart-plot", role: "img", "aria-label": `${title}: capacity against demand` }))));
form.append(
  card("Demand", null, fields([
    { name: "shape", label: "Shape", options: SHAPES },
    { name: "direction", label: "Requests are", options: [["write", "Writes"], ["read", "Reads"]] },
    { name: "base_per_s", label: "Lowest, a second", value: 100, min: 0.001, required: true },
    { name: "peak_per_s", label: "Highest, a second", placeholder: "Ten times that", min: 0.001 },
    { name: "units_per_request", label: "Units a request", value: 1, min: 0.5 },
    { name: "table_class", label: "Table class", options: CLASSES },
  ], fileField, reading)),
  card("Capacity", null, fields([
    { name: "fixed_units", label: "Fixed units", placeholder: "The peak", ...UNITS },
    TARGET,
    { name: "min_units", label: "Scale down to", value: 1, ...UNITS },
    { name: "max_units", label: "Scale up to", value: 40000, ...UNITS },
  ])));
for (const source of [file, reading]) source.addEventListener("input", () => { upload = null; });
form.addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());
readUrl(form);
keepDraft(form);
refresh();
