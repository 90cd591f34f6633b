// Small pieces that the Designer's pages share.

import { usd } from "../costs/words.js";
import { h, icon } from "../lib/dom.js";
import { figure } from "../lib/words.js";

export const empty = (symbol, title, words, ...buttons) =>
  h("div", { class: "empty" }, icon(symbol), h("h2", {}, title), h("p", {}, words), buttons.length > 0 && h("div", { class: "actions" }, buttons));

export const notice = (tone, ...words) => h("p", { class: ["notice", tone] }, icon(tone), words);

export const cardHeader = (title, note, ...buttons) =>
  h("header", { class: "card-header" }, h("h2", {}, title), note && h("span", { class: "muted" }, note), h("div", { class: "actions" }, buttons));

/** Rows are lists of cells, the first of which heads its row. Columns from `numbersFrom` on align right. */
export function dataTable(titles, rows, { numbersFrom = Infinity } = {}) {
  const kind = (column) => column >= numbersFrom && "number";
  return h("table", { class: "data" },
    h("thead", {}, h("tr", {}, titles.map((title, column) => h("th", { scope: "col", class: kind(column) }, title)))),
    h("tbody", {}, rows.map(([first, ...cells]) =>
      h("tr", {}, h("th", { scope: "row" }, first), cells.map((cell, column) => h("td", { class: kind(column + 1) }, cell))))));
}

export const unitsOf = ({ read_units: read, write_units: write }) =>
  [read > 0 && `${figure(read)} RCU`, write > 0 && `${figure(write)} WCU`].filter(Boolean).join(" + ") || "–";

export function priceChange(before, after) {
  const gap = after - before;
  return Math.abs(gap) < 0.005 ? "the same price" : `${usd(Math.abs(gap))} ${gap < 0 ? "less" : "more"}`;
}
