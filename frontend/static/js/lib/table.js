// Tables of data. A column is {title, cell(row), class}, and the first one names its row.
// Where rows are lists of cells, a column needs no `cell`, and can be just its title.

import { h } from "./dom.js";
import { figure } from "./words.js";

const described = (columns) => columns.filter(Boolean).map((column) => (typeof column === "string" ? { title: column } : column));

export const numberColumn = (title, value) => ({ title, class: "number", cell: (row) => figure(value(row)) });

export const actionsColumn = (cell) => ({ title: h("span", { class: "visually-hidden" }, "Actions"), class: "end", cell });

export const tableHead = (columns) =>
  h("thead", {}, h("tr", {}, described(columns).map((column) => h("th", { scope: "col", class: column.class }, column.title))));

export const tableRow = (columns, row, attributes) => h("tr", attributes, described(columns).map((column, place) =>
  h(place ? "td" : "th", { scope: !place && "row", class: column.class }, column.cell ? column.cell(row) : row[place])));

/** What goes into a <table>. `key(row)` lets `patch` follow a row that moves. */
export const tableParts = (columns, rows, key = (row) => row.id) =>
  [tableHead(columns), h("tbody", {}, rows.map((row) => tableRow(columns, row, { "data-key": key(row) })))];

export const dataTable = (columns, rows, { key, foot, class: kind, ...attributes } = {}) =>
  h("table", { class: ["data", kind], ...attributes }, tableParts(columns, rows, key), foot);

/** Lets a wide table scroll, by keyboard too. */
export const scroller = (table, label) =>
  h("div", { class: "table-scroll", tabindex: 0, role: label && "region", "aria-label": label, "data-key": label }, table);
