// Pieces of markup that the pages about cost share.

import { tableHead, tableRow } from "../cluster/parts.js";
import { h, icon, patch } from "../lib/dom.js";
import { usd } from "./words.js";

export const card = (title, note, ...body) => h("section", { class: "card", "data-key": title, "aria-label": title },
  h("header", { class: "card-header" }, h("h2", {}, title), note && h("span", { class: "muted" }, note)), body);

export const grid = (columns, rows, ...more) => h("div", { class: "table-scroll", tabindex: 0 },
  h("table", { class: "data costs" }, tableHead(columns), h("tbody", {}, rows.map((row) => tableRow(columns, row))), more));

export const usdColumn = (title, amount) => ({ title, class: "number", cell: (row) => usd(amount(row)) });

export const notice = (tone, text) => h("p", { class: ["notice", tone] }, icon(tone), text);

export const pricesNote = (label) => h("p", { class: "muted small" }, `${label}. A month is 720 hours. `, h("a", { href: "/prices/" }, "Change prices"));

/** Show why figures could not be had, in #problem, and grey those of `holder`. Null clears it. */
export function showProblem(holder, error) {
  patch(document.getElementById("problem"), error && [icon("warning"), error.message]);
  holder.classList.toggle("outdated", error !== null);
}

/** A function that asks, and draws the answer unless it has been called again meanwhile. */
export function latestOnly(holder, ask, draw) {
  let latest = 0;
  return async () => {
    const mine = ++latest;
    const [reply, error] = await ask().then((answer) => [answer, null], (failure) => [null, failure]);
    if (mine !== latest) return;
    if (reply) draw(reply);
    showProblem(holder, error);
  };
}
