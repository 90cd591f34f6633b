// A table's Cost page: its measured traffic as a monthly bill, and its auto scaling.

import { show } from "../cluster/parts.js";
import { pageData } from "../lib/dom.js";
import { duration } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { drawEstimate } from "./estimate.js";
import { latestOnly } from "./parts.js";
import { mountScaling } from "./scaling.js";

const REFRESH_MS = 5000;

const table = pageData("table-name");
const result = document.getElementById("result");
let showCapacities = null;

const refresh = latestOnly(result, () => Promise.all([
  rest("GET", `tables/${table}/cost/?window_s=${pageData("window-s")}`),
  rest("GET", `tables/${table}/scaling/`),
]), ([cost, scaling]) => {
  show("measured", `What AWS would charge if the last ${duration(cost.measured_s)} went on for a month.`);
  drawEstimate(result, cost);
  showCapacities ??= mountScaling(document.getElementById("scaling"), table, scaling);
  showCapacities(scaling);
});

async function follow() {
  if (!document.hidden) await refresh();
  setTimeout(follow, REFRESH_MS);
}

follow();
