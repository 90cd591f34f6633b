// Draws each kind of figure in console/lab/experiments/figures.py from its JSON.

import { h } from "../lib/dom.js";
import { stat, status } from "../lib/parts.js";
import { dataTable, scroller } from "../lib/table.js";
import { figure } from "../lib/words.js";
import { lines } from "./lines.js";
import { ring } from "./ring.js";
import { timeline } from "./timeline.js";
import { amount, legend, look, prose, TONES } from "./words.js";

const plain = (cell) => cell?.value ?? cell;
const text = (cell) => (typeof plain(cell) === "string" ? prose(plain(cell)) : figure(plain(cell)));

const numbers = ({ values }) => h("dl", { class: "stats" },
  Object.entries(values).map(([label, cell]) => stat(label, text(cell), null, TONES[cell?.tone])));

function table({ columns, rows }) {
  const isNumeric = columns.map((_, index) => index > 0 && rows.every((row) => typeof plain(row[index]) !== "string"));
  const content = (cell) => (cell?.tone ? status(TONES[cell.tone], h("span", {}, text(cell))) : text(cell));
  return scroller(dataTable(columns.map((title, index) => ({ title: prose(title), class: isNumeric[index] && "number" })), rows.map((row) => row.map(content))));
}

function bars({ labels, series, unit }) {
  const names = Object.keys(series);
  const most = Math.max(...Object.values(series).flat()) || 1;
  function bar(name, index, row) {
    const value = series[name][row];
    const paint = h("span", { class: ["paint", look(index).colour, look(index).isBroken && "striped"], hidden: value === null });
    paint.style.setProperty("--share", value / most);
    return h("dd", { title: name }, names.length > 1 && h("span", { class: "visually-hidden" }, `${name}: `), paint, amount(value, unit));
  }
  return h("div", { class: "drawing" }, legend(names), h("dl", { class: "bar-groups" },
    labels.map((label, row) => h("div", {}, h("dt", {}, prose(label)), names.map((name, index) => bar(name, index, row))))));
}

/** The table is for whoever cannot see the lines, or wants them exactly. */
const linesWithTable = (data, signal) => [
  lines(data, signal),
  h("details", {}, h("summary", {}, "Show the numbers"), table({
    columns: [data.x_label, ...Object.keys(data.series)],
    rows: data.x.map((x, index) => [x, ...Object.values(data.series).map((values) => values[index])]),
  })),
];

const KINDS = { numbers, table, bars, lines: linesWithTable, timeline, ring };

/** `signal` aborts when the figure leaves the page. */
export const drawFigure = (data, signal) => h("figure", { class: ["card", `figure-${data.kind}`] },
  h("figcaption", {}, h("h3", {}, prose(data.title)), data.note && h("p", { class: "hint" }, prose(data.note))),
  KINDS[data.kind](data, signal));
