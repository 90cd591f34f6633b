// One pattern's page: its parts, its figures over time, and example requests.

import { Charts } from "../lib/charts.js";
import { byId, h, pageData, show } from "../lib/dom.js";
import { card, empty, notice, stat, status } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { dataTable, numberColumn, scroller } from "../lib/table.js";
import { clock, figure, moment, percent, size, usd } from "../lib/words.js";
import { basis, callsStat, errorsStat, latency, smallUsd, throttlesStat, unitsOf } from "./figures.js";
import { filters, onFilters, withFilters } from "./filters.js";
import { followInsights } from "./insights.js";
import { faultUrl, partsView, patternName, targetOf } from "./pattern_view.js";
import { offerIndex } from "./try_index.js";
import { followWindow, offer } from "./window_controls.js";

const EXAMPLES = { latest: 6, failed: 3, everyMs: 5000 };
const CHARTS = {
  "calls-chart": [{ column: "calls", label: "all", colour: "--series-1", filled: true }],
  "units-chart": [
    { column: "read_units", label: "read", colour: "--series-1", filled: true },
    { column: "write_units", label: "write", colour: "--series-3", filled: true },
  ],
  "latency-chart": [
    { column: "p50_ms", label: "p50", colour: "--series-2", filled: true },
    { column: "p99_ms", label: "p99", colour: "--series-3" },
  ],
  "errors-chart": [
    { column: "errors", label: "errors", colour: "--error", filled: true },
    { column: "throttles", label: "throttles", colour: "--warning", dashed: true },
    { column: "retries", label: "retries", colour: "--muted", dashed: true },
  ],
};

const id = pageData("pattern-id");
let stepS = 1;

function timeLabel(at) {
  const day = stepS >= 3600 ? `${new Date(at * 1000).toLocaleDateString("en", { weekday: "short" })} ` : "";
  return day + clock(at).slice(0, stepS < 60 ? 8 : 5);
}

const charts = new Charts(null, byId("chart-step"), timeLabel);

const requestsQuery = (more) => `?${new URLSearchParams({ pattern: id, ...(filters().application && { application: filters().application }), ...more })}`;

const breakdown = (title, columns, rows, none) =>
  card(title, null, rows.length ? scroller(dataTable(columns, rows), `${title} table`) : h("p", { class: "card-body muted" }, none));

function drawFigures(pattern) {
  const { calls } = pattern;
  const units = unitsOf(pattern, "read") + unitsOf(pattern, "write");
  show("totals",
    pattern.usd === null ? stat("A month on AWS", figure(null), "not priced") : stat("A month on AWS", usd(pattern.usd_a_month), `${percent(pattern.share)} of the bill`),
    callsStat(pattern, pattern.window),
    stat("Units", figure(units), `${figure(units / calls)} a call`),
    stat("Latency, p50", `${latency(pattern.p50_ms)} ms`, `p99 ${latency(pattern.p99_ms)} ms`),
    errorsStat(pattern),
    throttlesStat(pattern));
  show("basis", pattern.usd !== null && basis(pattern.window, pattern.usd));
  const facts = [
    pattern.usd !== null && ["A million calls", smallUsd((pattern.usd / calls) * 1e6)],
    pattern.scanned > 0 && ["Items a call", `${figure(pattern.scanned / calls)} scanned, ${figure(pattern.returned / calls)} returned`],
    ["Bytes a call", `${size(Math.round(pattern.request_bytes / calls))} sent, ${size(Math.round(pattern.reply_bytes / calls))} received`],
  ];
  show("each-call", facts.filter(Boolean).map(([label, words]) => [h("dt", {}, label), h("dd", {}, words)]));
}

function drawBreakdowns(pattern) {
  const failed = ["read", "write"].map((direction) => ({ direction, units: pattern[`failed_${direction}_units`] })).filter((lane) => lane.units);
  const share = { title: "Of calls", class: "number", cell: (row) => percent(row.calls / pattern.calls) };
  const calls = numberColumn("Calls", (row) => row.calls);
  show("breakdowns",
    breakdown("Units by index", [
      { title: "Table or index", cell: (lane) => (lane.table ? h("a", { href: `/tables/${lane.table}/` }, targetOf(lane)) : "Failed calls") },
      { title: "Kind", cell: (lane) => lane.direction },
      numberColumn("Units", (lane) => lane.units),
    ], [...pattern.units, ...failed], "It consumed no capacity."),
    breakdown("Errors by code", [
      { title: "Code", cell: ({ code }) => h("a", { href: `/requests/${requestsQuery({ error: code })}` }, code) }, calls,
    ], Object.entries(pattern.errors).map(([code, calls]) => ({ code, calls })).sort((one, other) => other.calls - one.calls), "No call failed."),
    breakdown("Applications", [
      { title: "App id", cell: ({ application }) => (application ? h("a", { href: `/traffic/${withFilters({ application })}` }, application) : "None given") }, calls, share,
    ], pattern.calls_by_application));
}

function draw(pattern) {
  const { series } = pattern;
  document.title = document.title.replace(/^Pattern\b/, patternName(pattern));
  show("name", patternName(pattern));
  show("parts", partsView(pattern));
  offerIndex(pattern);
  byId("set-fault").href = faultUrl(id, pattern.operation);
  offer("application", "All applications", pattern.applications);
  byId("figures").hidden = byId("each-call").hidden = byId("headline").hidden = pattern.calls === 0;
  show("idle", pattern.calls === 0 && notice("info", "It had no calls in this window. Try a longer one."));
  if (pattern.calls === 0) return;
  drawFigures(pattern);
  drawBreakdowns(pattern);
  stepS = series.step_s;
  charts.draw(series, new Map(Object.entries(CHARTS).map(([name, lines]) =>
    [byId(name), lines.map((line) => ({ ...line, isFine: true, values: series[line.column] }))])));
}

const keysOf = ({ keys, key_count: all }) =>
  keys.length > 0 && `${Object.values(keys[0].Key).flatMap(Object.values).join(" · ")}${all > 1 ? ` and ${all - 1} more` : ""}`;

const exampleColumns = (requests) => [
  { title: "Time", cell: (request) => h("a", { href: `/requests/${request.id}/` }, moment(request.at)) },
  requests.some(keysOf) && { title: "Key", cell: (request) => h("span", { class: "expression" }, keysOf(request) || figure(null)) },
  { title: "Application", cell: (request) => request.application ?? figure(null) },
  numberColumn("Units", (request) => unitsOf(request, "read") + unitsOf(request, "write")),
  { title: "Latency", class: "number", cell: (request) => `${latency(request.latency_ms)} ms` },
  { title: "Outcome", cell: ({ error }) => (error ? status("error", error) : status("ok", "OK")) },
];

/** A rare failure would otherwise never be among them. */
async function askForExamples() {
  const asked = [{ page_size: EXAMPLES.latest }, { page_size: EXAMPLES.failed, error: "*" }];
  const replies = await Promise.all(asked.map((more) => rest("GET", `requests/${requestsQuery(more)}`)));
  return [...new Map(replies.flatMap(({ results }) => results).map((request) => [request.id, request])).values()];
}

function drawExamples(requests) {
  byId("all-requests").href = `/requests/${requestsQuery()}`;
  show("examples", requests.length ? scroller(dataTable(exampleColumns(requests), requests), "Examples") : empty("search", null, "The log no longer has a request of this pattern."));
}

followWindow(`patterns/${id}/`, {}, draw);
followInsights(id);
onFilters(poll(askForExamples, drawExamples, EXAMPLES.everyMs, (error) => error && show("examples", notice("warning", error.message))));
