// How a pattern and its parts are shown, on every page. css/traffic.css has the rules.
// A pattern is {operation, parts} as the REST API gives it, so a request will do as well.

import { h } from "../lib/dom.js";
import { badge } from "../lib/parts.js";
import { figure } from "../lib/words.js";

const PARTS_AT_A_GLANCE = 4;
const KINDS = { get: "reads", query: "reads", scan: "scans", put: "writes", update: "writes", delete: "writes", check: "writes" };
const CARRIER = /^(Batch|Transact|Execute)/;

export const patternUrl = (id, search = "") => `/traffic/patterns/${encodeURIComponent(id)}/${search}`;

/** A key or an expression, with the places of its values marked. */
export const expression = (text) =>
  h("span", { class: "expression" }, text.split(/(\{\})/).map((piece) => (piece === "{}" ? h("var", {}, piece) : piece)));

/** The table and index, or the queue. */
export const targetOf = (part) => part.queue || [part.table, part.index].filter(Boolean).join(" › ");

const targetsOf = ({ parts }) => [...new Set(parts.map(targetOf))].filter(Boolean).join(", ");

/** Plain text, for a title or a label. */
export const patternName = (pattern) => `${pattern.operation} ${targetsOf(pattern)}`.trim();

export function operationTag({ operation, parts = [] }) {
  const kinds = parts.map((part) => KINDS[part.action]);
  return h("span", { class: ["operation", ["scans", "writes", "reads"].find((kind) => kinds.includes(kind))] }, operation);
}

const clausesOf = (part) => [
  ["Key", part.key], ["Filter", part.filter], ["Update", part.update], ["Condition", part.condition], ["Returns", part.projection.join(", ")],
].filter(([, text]) => text);

const flagsOf = (part) => [
  part.consistent && "consistent", part.descending && "descending", part.has_limit && "limit", part.only_counts && "count only",
  part.is_other && "all further patterns",
].filter(Boolean).map((flag) => badge("neutral", flag));

const perCall = (part, calls) => (calls && part.count && part.count !== calls ? `${figure(part.count / calls)} × ` : "");

function partLine(pattern, part) {
  const isCarried = CARRIER.test(pattern.operation) && part.action !== "call";
  const isElsewhere = targetOf(part) !== targetsOf(pattern);
  const clauses = clausesOf(part).map(([label, text]) =>
    h("span", { class: "clause" }, label !== "Key" && h("span", { class: "label" }, `${label.toLowerCase()} `), expression(text), " "));
  return (isCarried || clauses.length > 0) && h("div", { class: "part" },
    isCarried && h("span", { class: "label" }, `${perCall(part, pattern.calls)}${part.action} ${isElsewhere ? targetOf(part) : ""} `), clauses);
}

/** A pattern at a glance, for a row or a card. With `href`, its name is a link. */
export function patternView(pattern, href) {
  const { parts } = pattern;
  const shown = parts.length > PARTS_AT_A_GLANCE ? parts.slice(0, PARTS_AT_A_GLANCE - 1) : parts;
  const name = [operationTag(pattern), " ", targetsOf(pattern)];
  return h("div", { class: "pattern" },
    h("div", { class: "pattern-name" }, href ? h("a", { href }, name) : h("span", {}, name), parts.length === 1 && flagsOf(parts[0])),
    shown.map((part) => partLine(pattern, part)),
    shown !== parts && h("div", { class: "part label" }, `and ${parts.length - shown.length} more`));
}

/** Every part in full, for a page about one pattern or one request. */
export const partsView = (pattern) => h("div", { class: "parts" }, pattern.parts.map((part) => h("div", { class: "stack" },
  h("div", { class: "pattern-name" },
    h("span", {}, perCall(part, pattern.calls), operationTag({ operation: part.action === "call" ? pattern.operation : part.action, parts: [part] }), " ", targetOf(part)),
    flagsOf(part)),
  clausesOf(part).length > 0 && h("dl", { class: "facts" }, clausesOf(part).map(([label, text]) => [h("dt", {}, label), h("dd", {}, expression(text))])))));

/** The Faults page, filled in. An operation on tables or queues is hit only if it is named. */
export const faultUrl = (pattern, operations) => `/faults/?${new URLSearchParams({ kind: "throttle", pattern, operations })}`;
