// A table's Metrics page, read again at every step of its charts while it is in view.

import { Charts } from "../lib/charts.js";
import { scalingSummary } from "../costs/scaling.js";
import { icon, pageData, show } from "../lib/dom.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { hotKeys, throttles, verdict } from "./findings.js";
import { showSources } from "./sources.js";

const windowS = pageData("window-s");
const table = pageData("table-name");
const path = `tables/${table}/metrics/?window_s=${windowS}`;
const charts = new Charts(windowS, document.getElementById("chart-step"));
let stepS = 1;

async function load() {
  const metrics = await rest("GET", path);
  return [metrics, metrics.billing_mode === "PROVISIONED" && await rest("GET", `tables/${table}/scaling/`)];
}

function showMetrics([metrics, scaling]) {
  stepS = metrics.step_s;
  charts.draw(metrics, showSources(document.getElementById("sources"), metrics));
  show("verdict", verdict(metrics));
  show("throttles", throttles(metrics));
  show("hot-keys", hotKeys(metrics));
  show("hot-keys-window", `by partition key, last ${metrics.hot_keys_window_s / 60} min`);
  show("scaling", scaling && scalingSummary(scaling, table));
}

function showProblem(error) {
  show("problem", error && [icon("stale"), `These figures are not current. ${error.message}`]);
  document.getElementById("usage").classList.toggle("out-of-date", error !== null);
}

poll(load, showMetrics, () => stepS * 1000, showProblem);
