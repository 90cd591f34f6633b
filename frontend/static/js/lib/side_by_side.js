// A table with an attribute in each row and a version of the item in each column.

import { h } from "./dom.js";
import { tableHead } from "./table.js";
import { showValue, visible } from "./values.js";

export const shown = (value) => (value ? showValue(value) : h("span", { class: "muted" }, "absent"));

export function frame(titles, rows) {
  return h("div", { class: "versions", role: "region", "aria-label": titles.join(" and "), tabindex: 0 }, h("table", { class: "data" },
    tableHead(["Attribute", ...titles]), h("tbody", {}, rows)));
}

export function row(name, note, cells) {
  return h("tr", {}, h("th", { scope: "row" }, h("span", { class: "value" }, visible(name)), note), cells.map((cell) => h("td", {}, cell)));
}
