// A table's Metrics page, read again at every step of its charts while it is in view.

import { Charts } from "../lib/charts.js";
import { show } from "../cluster/parts.js";
import { scalingSummary } from "../costs/scaling.js";
import { icon, pageData } from "../lib/dom.js";
import { rest } from "../lib/rest.js";
import { hotKeys, throttles, verdict } from "./findings.js";
import { showSources } from "./sources.js";

const windowS = pageData("window-s");
const table = pageData("table-name");
const path = `tables/${table}/metrics/?window_s=${windowS}`;
const charts = new Charts(windowS, document.getElementById("chart-step"));
let stepS = 1;

function showMetrics(metrics) {
  stepS = metrics.step_s;
  charts.draw(metrics, showSources(document.getElementById("sources"), metrics));
  show("verdict", verdict(metrics));
  show("throttles", throttles(metrics));
  show("hot-keys", hotKeys(metrics));
  show("hot-keys-window", `by partition key, last ${metrics.hot_keys_window_s / 60} min`);
}

async function load() {
  const metrics = await rest("GET", path);
  showMetrics(metrics);
  const scaling = metrics.billing_mode === "PROVISIONED" && await rest("GET", `tables/${table}/scaling/`);
  show("scaling", scaling && scalingSummary(scaling, table));
}

function showProblem(error) {
  show("problem", error && [icon("stale"), `These figures are not current. ${error.status === 0 ? "The console did not answer." : error.message}`]);
  document.getElementById("usage").classList.toggle("out-of-date", error !== null);
}

async function refresh() {
  let problem = null;
  if (!document.hidden) {
    await load().catch((error) => { problem = error; });
    showProblem(problem);
  }
  // Asking again cannot bring back a session or a table.
  if (![401, 404].includes(problem?.status)) setTimeout(refresh, stepS * 1000);
}

refresh();
