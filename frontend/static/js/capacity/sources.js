// The charts of the table and of each index.

import { h, patch } from "../lib/dom.js";

const KINDS = { table: null, global: "Global index", local: "Local index" };
const MODES = { on: "with 300 s of burst", strict: "strict: no burst", off: "throttling is off" };

const sections = new Map();

function unitsChart(name, units, colour, limitLabel) {
  const lines = [{ label: "used", colour, filled: true, values: units.consumed }];
  if (limitLabel) lines.push({ label: limitLabel, colour: "--muted", dashed: true, values: units.provisioned });
  return { name, unit: "units/s", lines };
}

function chartsOf({ kind, read, write, lag_ms: lagMs }, { billing_mode: billingMode, sources }) {
  const limitLabel = (units) => units.provisioned.some((limit) => limit !== null) && (billingMode === "PROVISIONED" ? "provisioned" : "limit");
  const throttled = [
    { label: "reads", colour: "--warning", dashed: true, values: read.throttled },
    { label: "writes", colour: "--error", filled: true, values: write.throttled },
  ];
  const globals = sources.filter((source) => source.kind === "global");
  if (kind === "table" && globals.length > 0) {
    const values = write.throttled.map((_, step) => Math.max(...globals.map((index) => index.write.throttled[step])));
    throttled.push({ label: "writes, by an index", colour: "--series-3", filled: true, values });
  }
  return [
    unitsChart("Reads", read, "--series-1", limitLabel(read)),
    unitsChart("Writes", write, "--series-2", limitLabel(write)),
    kind !== "local" && { name: "Throttles", unit: "per second", lines: throttled },
    kind === "global" && { name: "Lag", unit: "ms", lines: [{ label: "longest", colour: "--series-3", values: lagMs }] },
  ].filter(Boolean);
}

function heading({ index, kind }, metrics) {
  const billing = metrics.billing_mode === "PROVISIONED" ? "Provisioned" : "On-demand";
  const notes = { table: `${billing}, ${MODES[metrics.throttling]}`, local: "Its units are part of the table's" };
  return [
    h("h2", {}, index ?? "Table"),
    KINDS[kind] && h("span", { class: "badge" }, KINDS[kind]),
    notes[kind] && h("span", { class: "muted small" }, notes[kind]),
  ];
}

const chartFigure = (source, { name, unit }) => h("figure", { class: "card chart", "data-chart": name },
  h("figcaption", {}, h("h3", {}, name), h("span", { class: "muted small" }, unit), h("span", { class: "chart-values" })),
  h("div", { class: "chart-plot", role: "img", "aria-label": `${name} of ${source.index ?? "the table"}, ${unit}` }));

/** Make `parent` hold a section for each source, and give each figure's lines. */
export function showSources(parent, metrics) {
  const lines = new Map();
  const wanted = new Map();
  for (const source of metrics.sources) {
    const charts = chartsOf(source, metrics);
    // A plot cannot gain or lose a line, so a section is made anew when its lines change.
    const key = JSON.stringify([source.index, charts.map((chart) => chart.lines.map((line) => line.label))]);
    const section = sections.get(key) ?? h("section", { class: "source", "aria-label": source.index ? `Index ${source.index}` : "Table" },
      h("header", { class: "row" }), charts.map((chart) => chartFigure(source, chart)));
    patch(section.firstChild, heading(source, metrics));
    section.querySelectorAll(".chart").forEach((figure, number) => lines.set(figure, charts[number].lines));
    wanted.set(key, section);
  }
  if ([...wanted.keys()].join() !== [...sections.keys()].join()) {
    parent.replaceChildren(...wanted.values());
    sections.clear();
    for (const [key, section] of wanted) sections.set(key, section);
  }
  return lines;
}
