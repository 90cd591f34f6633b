// A table's Cost page: its measured traffic as a monthly bill, and its auto scaling.

import { pageData, show } from "../lib/dom.js";
import { poll } from "../lib/polling.js";
import { duration } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { drawEstimate } from "./estimate.js";
import { problemOf } from "./parts.js";
import { mountScaling } from "./scaling.js";

const REFRESH_MS = 5000;

const table = pageData("table-name");
const result = document.getElementById("result");
let showCapacities = null;

poll(() => Promise.all([
  rest("GET", `tables/${table}/cost/?window_s=${pageData("window-s")}`),
  rest("GET", `tables/${table}/scaling/`),
]), ([cost, scaling]) => {
  show("measured", `What AWS would charge if the last ${duration(cost.measured_s)} went on for a month.`);
  drawEstimate(result, cost);
  showCapacities ??= mountScaling(document.getElementById("scaling"), table, scaling);
  showCapacities(scaling);
}, REFRESH_MS, problemOf(result));
