// The traffic charts.

import { Charts } from "../lib/charts.js";
import { follow, state, windowS } from "../lib/feed.js";

const CHARTS = {
  requests: [{ column: "requests", label: "all", colour: "--series-1", filled: true }],
  errors: [
    { column: "client_errors", label: "4xx", colour: "--warning", dashed: true },
    { column: "server_errors", label: "5xx", colour: "--error", filled: true },
  ],
  latency: [
    { column: "p50_ms", label: "p50", colour: "--series-2", filled: true },
    { column: "p99_ms", label: "p99", colour: "--series-3" },
  ],
};

export function followCharts() {
  const charts = new Charts(windowS, document.getElementById("chart-step"));
  follow("metrics", () => charts.draw(state.metrics, new Map(Object.entries(CHARTS).map(([id, lines]) => [
    document.getElementById(id),
    lines.map((line) => ({ ...line, values: state.metrics[line.column] })),
  ]))));
}
