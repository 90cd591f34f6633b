// A recording's patterns and their price, at the volume that its form gives.

import { byId, h, show } from "../lib/dom.js";
import { numberField } from "../lib/fields.js";
import { NUMBER_FIELD, numberIn } from "../lib/number_fields.js";
import { empty, notice, stat } from "../lib/parts.js";
import { dataTable, numberColumn, scroller } from "../lib/table.js";
import { count, figure, usd } from "../lib/words.js";
import { patternName, patternView } from "./pattern_view.js";

const RATE = { min: 0, max: 1e9, step: "any" };
const smallDollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 3 });

/** One run seldom costs a cent. */
const runUsd = (amount) => (amount >= 1 ? usd(amount) : smallDollars.format(amount));

const isPaid = (pattern) => pattern.read_units + pattern.write_units > 0 || pattern.operation === "GetRecords";
const hinted = (number) => (number === null ? "" : figure(number));

const COLUMNS = [
  { title: "Pattern", cell: (pattern) => patternView(pattern) },
  { title: "Calls", class: "number", cell: ({ calls }) => (calls === null ? h("span", { class: "muted" }, "polled") : figure(calls)) },
  numberColumn("Read units", (pattern) => pattern.read_units),
  numberColumn("Write units", (pattern) => pattern.write_units),
  { title: "One run", class: "number", cell: (pattern) => runUsd(pattern.run_usd) },
  {
    title: "Calls a second",
    class: "number",
    cell: (pattern) => isPaid(pattern) && h("input", {
      ...NUMBER_FIELD, ...RATE, class: "rate", "data-group": "rates", "data-of": pattern.id, placeholder: hinted(pattern.calls_per_s),
      "aria-label": `Calls a second of ${patternName(pattern)} (${pattern.id})`,
    }),
  },
  { title: "A month", class: "number", cell: (pattern) => usd(pattern.monthly_usd) },
];

const sizeFields = ({ name, item_bytes: bytes }) => h("div", { class: "size-fields", "data-key": name },
  numberField(`Items in ${name}`, null, { id: `items-${name}`, required: false, min: 0, max: 1e13, "data-group": "items", "data-of": name }),
  numberField(`Bytes in an item of ${name}`, null, {
    id: `bytes-${name}`, required: false, min: 1, max: 409_600, step: "any", "data-group": "item_bytes", "data-of": name, placeholder: hinted(bytes),
  }));

const BILL_COLUMNS = [
  { title: "On demand", cell: (line) => [line.name, h("small", {}, line.arithmetic)] },
  { title: "A month", class: "number", cell: (line) => usd(line.usd) },
];

function bill({ bill: lines, monthly_usd: total, warnings, prices }) {
  const foot = h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, "In all"), h("td", { class: "number" }, usd(total))));
  return [
    total === null ? notice("info", "A file holds no times. Give a rate to see what a month costs.") : dataTable(BILL_COLUMNS, lines, { key: (line) => line.name, foot }),
    warnings.map((words) => notice("warning", words)),
    h("p", { class: "hint" }, `${prices}.`),
  ];
}

/** The body of a request for the price. */
export function volumeIn(form) {
  const given = [...form.querySelectorAll("input[data-number]")].filter((input) => !Number.isNaN(numberIn(input)));
  const group = (name) => Object.fromEntries(given.filter(({ dataset }) => dataset.group === name).map((input) => [input.dataset.of, numberIn(input)]));
  return { ...group("total"), rates: group("rates"), items: group("items"), item_bytes: group("item_bytes") };
}

export function showPrice(price) {
  const { patterns, busy_s: busyS } = price;
  const sum = (name) => patterns.reduce((total, pattern) => total + pattern[name], 0);
  const paidCalls = patterns.filter(isPaid).reduce((total, pattern) => total + pattern.calls, 0);
  show("totals",
    stat("Calls", figure(sum("calls")), `in ${count(patterns.length, "pattern")}`),
    stat("Read units", figure(sum("read_units"))),
    stat("Write units", figure(sum("write_units"))),
    stat("One run", runUsd(price.run_usd)),
    stat("A month", usd(price.monthly_usd), price.calls_per_s !== null && `at\u00a0${figure(price.calls_per_s)}/s`));
  show("patterns", patterns.length > 0 ? scroller(dataTable(COLUMNS, patterns), "List of patterns")
    : empty("traffic", null, "No request has been counted."));
  show("volume-fields",
    numberField("Calls a second, in total", [
      "The patterns share them as they did here, unless you give one a rate of its own above.",
      busyS !== null && ` Left empty, it is the rate of the ${count(busyS, "second")} that had requests.`,
    ], { ...RATE, name: "calls_per_s", required: false, "data-group": "total", "data-of": "calls_per_s", placeholder: hinted(busyS && paidCalls / busyS) }),
    price.tables.map(sizeFields));
  show("bill", bill(price));
  byId("volume").hidden = false;
}
