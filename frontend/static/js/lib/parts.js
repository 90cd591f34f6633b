// Small pieces of markup. The style sheets give each one's rules.

import { h, icon } from "./dom.js";

const TOAST_MS = 6000;

export const notice = (tone, ...words) => h("p", { class: ["notice", tone] }, icon(tone), h("span", {}, words));

export const badge = (tone, words, symbol) => h("span", { class: ["badge", tone] }, symbol && icon(symbol), words);

export const status = (tone, words, symbol = tone) => h("span", { class: ["status", tone] }, icon(symbol), words);

export const stat = (label, value, note, tone) =>
  h("div", { class: ["stat", tone] }, h("dt", {}, label, tone && icon(tone)), h("dd", {}, value, note && h("small", {}, note)));

/** What stands in the place of a list that has nothing to show. */
export const empty = (symbol, title, words, ...buttons) => h("div", { class: "empty" },
  icon(symbol), title && h("h2", {}, title), h("p", {}, words), buttons.length > 0 && h("div", { class: "actions" }, buttons));

export const cardHeader = (title, note, ...buttons) => h("header", { class: "card-header" },
  h("h2", {}, title), note && h("span", { class: "muted" }, note), buttons.length > 0 && h("div", { class: "actions" }, buttons));

export const card = (title, note, ...body) => h("section", { class: "card", "data-key": title, "aria-label": title }, cardHeader(title, note), body);

export const nodeLink = (name) => h("a", { href: `/nodes/${encodeURIComponent(name)}/`, "data-node": name }, name);

export const rangeLink = (id) => h("a", { href: `/ranges/${id}/`, "aria-label": `Range ${id}` }, id);

/** Show a message for a few seconds. The tone is ok, info, warning or error. The sign-in page has no place for toasts but its form. */
export function toast(message, tone = "ok") {
  const shown = (document.getElementById("toasts") ?? document.forms[0]).appendChild(notice(tone, message));
  setTimeout(() => shown.remove(), TOAST_MS);
}
