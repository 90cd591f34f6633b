// Pieces of markup that the pages about cost share.

import { h, icon, show } from "../lib/dom.js";
import { inWordsOf } from "../lib/forms.js";
import { dataTable, scroller } from "../lib/table.js";
import { usd } from "../lib/words.js";

export const grid = (columns, rows, foot) => scroller(dataTable(columns, rows, { class: "costs", foot }));

export const subject = (index) => (index === null ? "Table" : `Index ${index}`);

export const usdColumn = (title, amount) => ({ title, class: "number", cell: (row) => usd(amount(row)) });

export const pricesNote = (label) => h("p", { class: "muted small" }, `${label}. A month is 720 hours. `, h("a", { href: "/prices/" }, "See the prices"));

/** A function that shows in #problem why figures could not be had, and greys those of `holder`. */
export const problemOf = (holder, form = holder) => (error) => {
  show("problem", error && [icon("warning"), inWordsOf(form, error)]);
  holder.classList.toggle("outdated", error !== null);
};
