// The table of patterns. Its order is kept in the page's address.

import { h, svg } from "../lib/dom.js";
import { tableRow } from "../lib/table.js";
import { figure, percent, usd } from "../lib/words.js";
import { errorsOf, latency, unitsOf } from "./figures.js";
import { setParameter, withFilters } from "./filters.js";
import { patternUrl, patternView } from "./pattern_view.js";

const DEFAULT_SORT = "cost";
const WASTEFUL_RATIO = 2;
const TREND = { width: 80, height: 24 };

const below = (...words) => h("small", {}, words);
const allUnits = (pattern) => unitsOf(pattern, "read") + unitsOf(pattern, "write");
const trouble = (amount, tone) => h("span", { class: amount ? ["toned", tone] : "muted" }, figure(amount));

function trend({ trend: rates }) {
  const peak = Math.max(0, ...rates);
  const [across, up] = [TREND.width / Math.max(1, rates.length - 1), (TREND.height - 2) / (peak || 1)];
  const points = rates.map((rate, step) => `${(step * across).toFixed(1)},${(TREND.height - 1 - rate * up).toFixed(1)}`).join(" ");
  return svg("svg", { class: "trend", ...TREND, role: "img" }, svg("title", {}, `Up to ${figure(peak)} calls a second`),
    svg("polygon", { points: `0,${TREND.height} ${points} ${TREND.width},${TREND.height}` }), svg("polyline", { points }));
}

function cost({ usd_a_month: dollars, share }) {
  if (dollars === null) return h("span", { class: "muted" }, "not priced");
  const bar = svg("svg", { class: "share", "aria-hidden": true }, svg("rect", { width: `${share * 100}%`, height: "100%" }));
  return [h("strong", {}, usd(dollars)), below(bar, percent(share))];
}

function units(pattern) {
  const directions = ["read", "write"].filter((direction) => unitsOf(pattern, direction));
  return directions.length ? [figure(allUnits(pattern)), below(directions.join(", "))] : figure(0);
}

function scanned(pattern) {
  if (!pattern.scanned) return figure(null);
  const isWasteful = pattern.scanned > WASTEFUL_RATIO * pattern.returned;
  return [figure(pattern.scanned), below(h("span", { class: isWasteful && "toned warning" }, `${figure(pattern.returned)} returned`))];
}

const figures = (sort, title, value, cell) => ({ sort, title, value, cell, class: "number" });

const COLUMNS = [
  { title: "Pattern", cell: (pattern) => patternView(pattern, patternUrl(pattern.id, withFilters())) },
  figures("cost", "A month", (pattern) => pattern.usd_a_month ?? -1, cost),
  figures("calls", "Calls", (pattern) => pattern.calls, (pattern) => figure(pattern.calls)),
  { title: "Over time", cell: (pattern) => [trend(pattern), pattern.is_burst && below("one burst")] },
  figures("units", "Units", allUnits, units),
  figures("scanned", "Scanned", (pattern) => pattern.scanned, scanned),
  figures("p50", "p50 ms", (pattern) => pattern.p50_ms, (pattern) => latency(pattern.p50_ms)),
  figures("p99", "p99 ms", (pattern) => pattern.p99_ms, (pattern) => latency(pattern.p99_ms)),
  figures("errors", "Errors", errorsOf, (pattern) => trouble(errorsOf(pattern), "error")),
  figures("throttles", "Throttles", (pattern) => pattern.throttles, (pattern) => trouble(pattern.throttles, "warning")),
  figures("retries", "Retries", (pattern) => pattern.retries, (pattern) => trouble(pattern.retries, "warning")),
];

function order() {
  const address = new URLSearchParams(location.search);
  const named = (sort) => COLUMNS.find((column) => column.sort === sort);
  return { by: named(address.get("sort")) ?? named(DEFAULT_SORT), direction: address.get("order") === "ascending" ? "ascending" : "descending" };
}

/** The largest come first, and the smallest if that was the order already. */
export function sortBy(sort) {
  const { by, direction } = order();
  setParameter("order", by.sort === sort && direction === "descending" && "ascending");
  setParameter("sort", sort !== DEFAULT_SORT && sort);
}

/** The first `most` patterns in the chosen order. */
export function rankingTable(patterns, most) {
  const { by, direction } = order();
  const rows = patterns.toSorted((one, other) => (by.value(one) - by.value(other)) * (direction === "ascending" ? 1 : -1)).slice(0, most);
  const heading = (column) => h("th", { scope: "col", class: column.class, "aria-sort": column === by ? direction : null },
    column.sort ? h("button", { type: "button", "data-sort": column.sort }, column.title) : column.title);
  return h("table", { class: "data ranking" },
    h("thead", {}, h("tr", {}, COLUMNS.map(heading))),
    h("tbody", {}, rows.map((pattern) => tableRow(COLUMNS, pattern, { "data-key": pattern.id }))));
}
