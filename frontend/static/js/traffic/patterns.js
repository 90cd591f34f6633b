// The Traffic page: patterns ranked by what they cost.

import { byId, delegate, h, show } from "../lib/dom.js";
import { empty, stat } from "../lib/parts.js";
import { scroller } from "../lib/table.js";
import { count, figure, usd } from "../lib/words.js";
import { basis, callsStat, errorsStat, throttlesStat, unitsOf } from "./figures.js";
import { filters, setParameter, withFilters } from "./filters.js";
import { followInsights } from "./insights.js";
import { patternName } from "./pattern_view.js";
import { rankingTable, sortBy } from "./ranking.js";
import { followWindow, offer } from "./window_controls.js";

const MOST_FETCHED = 1000;
const ROWS_AT_A_TIME = 50;

let ranking;
let mostRows = ROWS_AT_A_TIME;

const textOf = (pattern) =>
  [patternName(pattern), ...pattern.parts.flatMap((part) => [part.key, part.filter, part.update, part.condition, ...part.projection])].join(" ").toLowerCase();

function drawPatterns() {
  if (!ranking) return;
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = ranking.results.filter((pattern) => words.every((word) => textOf(pattern).includes(word)));
  const among = ranking.next ? `the ${figure(ranking.results.length)} costliest of ` : "";
  show("pattern-count", found.length < ranking.results.length && `${figure(found.length)} of `, among, count(ranking.count, "pattern"));
  show("patterns", found.length ? scroller(rankingTable(found, mostRows), "Patterns by cost") : empty("search", null, "No pattern has those words."));
  byId("more").hidden = found.length <= mostRows;
}

function drawTotals({ totals, window }) {
  const unitsStat = (label, units) => stat(label, figure(units), `${figure(units / window.measured_s)} a second`);
  show("totals",
    stat("A month on AWS", usd(totals.usd_a_month), "at this rate"),
    callsStat(totals, window),
    unitsStat("Read units", unitsOf(totals, "read")),
    unitsStat("Write units", unitsOf(totals, "write")),
    errorsStat(totals),
    throttlesStat(totals));
  show("basis", basis(window, totals.usd));
}

function draw(reply) {
  ranking = reply;
  offer("table", "All tables", reply.tables);
  offer("application", "All applications", reply.applications);
  const isNarrowed = Boolean(filters().table || filters().application);
  byId("loading").hidden = true;
  for (const id of ["headline", "ranking"]) byId(id).hidden = reply.count === 0;
  byId("no-traffic").hidden = reply.count > 0 || isNarrowed;
  show("no-match", reply.count === 0 && isNarrowed && empty("search", "No such traffic", "No request in this window matches the table and application that you chose.",
    h("a", { class: "button", href: location.pathname + withFilters({ table: "", application: "" }) }, "Show all traffic")));
  if (reply.count === 0) return;
  drawTotals(reply);
  drawPatterns();
}

byId("search").value = new URLSearchParams(location.search).get("search") ?? "";
delegate("input", "#search", (input) => {
  setParameter("search", input.value);
  drawPatterns();
});
delegate("click", "[data-sort]", (button) => {
  sortBy(button.dataset.sort);
  drawPatterns();
});
delegate("click", "#more button", () => {
  mostRows += ROWS_AT_A_TIME;
  drawPatterns();
});
followWindow("patterns/", { page_size: MOST_FETCHED }, draw);
followInsights();
