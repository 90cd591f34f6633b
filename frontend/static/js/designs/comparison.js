// Two designs side by side: price, units by pattern, and where they differ.

import { h, patch } from "../lib/dom.js";
import { card, empty, stat } from "../lib/parts.js";
import { dataTable, scroller } from "../lib/table.js";
import { count, usd } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { priceChange, unitsOf } from "./parts.js";

const holder = document.getElementById("comparison");
const absent = () => h("span", { class: "muted" }, "none");

function draw({ left, right, differences, patterns }) {
  const names = [left.name, right.name];
  const work = (side) => (side ? [usd(side.monthly_usd), h("span", { class: "muted" }, ` · ${unitsOf(side)}`)] : absent());
  const gap = (pattern) => priceChange(pattern.left?.monthly_usd ?? 0, pattern.right?.monthly_usd ?? 0);
  const value = (text) => (text === null ? absent() : h("span", { class: "value" }, text));
  return [
    h("dl", { class: "stats" },
      [left, right].map((side) => stat(side.name, usd(side.monthly_usd), `a month · ${count(side.advice, "piece of advice", "pieces of advice")}`)),
      stat("The second costs", priceChange(left.monthly_usd, right.monthly_usd), "a month")),
    card("Differences", null, scroller(differences.length
      ? dataTable(["Part", ...names], differences.map((each) => [[each.subject, h("small", {}, each.field)], value(each.left), value(each.right)]))
      : empty("ok", "No differences", "They have the same tables, entities and patterns."))),
    patterns.length > 0 && card("Access patterns", "A month on demand, and units a call",
      scroller(dataTable(["Pattern", ...[...names, "The second costs"].map((title) => ({ title, class: "number" }))],
        patterns.map((each) => [each.name, work(each.left), work(each.right), gap(each)])))),
  ];
}

rest("GET", `designs/${holder.dataset.left}/compare/${holder.dataset.right}/`)
  .then(draw, (error) => empty("error", "The designs could not be compared", error.message))
  .then((content) => patch(holder, content));
