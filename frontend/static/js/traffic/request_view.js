// How requests are listed, on the Requests page and among the attempts of a call.

import { h } from "../lib/dom.js";
import { badge } from "../lib/parts.js";
import { regionName } from "../lib/region.js";
import { dataTable, scroller } from "../lib/table.js";
import { unpack, visible } from "../lib/values.js";
import { figure, milliseconds, moment } from "../lib/words.js";
import { operationTag, targetOf } from "./pattern_view.js";

const SLOW_MS = 100;
const KEY_CHARACTERS = 60;

export const requestsUrl = (parameters) => `/requests/?${new URLSearchParams(parameters)}`;

export const keyTexts = (key) => Object.values(key).map((value) => unpack(value)[1]);

export const unitsOf = (request) => request.read_units + request.write_units + request.failed_read_units + request.failed_write_units;

export const shortCode = (code) => code.replace(/Exception$/, "");

export const placeOf = (request) => targetOf({ ...request, table: request.tables.join(", ") });

/** The tone and the word for what came of it. */
function verdictOf(request) {
  if (request.error) return [request.status >= 500 ? "error" : "warning", shortCode(request.error)];
  if (request.undone.length > 0) return ["warning", "Done in part"];
  if (request.stale_ms || request.unfed_ms || request.replicas.some((replica) => replica.entries_behind)) return ["info", "May be old"];
  if (request.faults.length > 0) return ["info", "Met a fault"];
  if (request.latency_ms >= SLOW_MS && request.operation !== "ReceiveMessage") return ["info", "Slow"];
  return ["ok", "OK"];
}

export const outcome = (request) => [badge(...verdictOf(request)), request.attempt > 1 && [" ", badge("neutral", `attempt ${request.attempt}`)]];

export function exactTime(at) {
  const date = new Date(at);
  return `${moment(at)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}

const shortTime = (at) => exactTime(at).replace(`${new Date().toLocaleDateString("sv")} `, "");

function firstKey({ keys, key_count: count }) {
  const cut = (text) => (text.length > KEY_CHARACTERS ? `${text.slice(0, KEY_CHARACTERS).toWellFormed()}…` : text);
  return keys.length > 0 && [visible(keyTexts(keys[0].Key).map(cut).join(" · ")), count > 1 && h("span", { class: "muted" }, ` +${count - 1}`)];
}

const COLUMNS = [
  { title: "Time", cell: (request) => h("a", { href: `/requests/${request.id}/` }, shortTime(request.at)) },
  { title: "Request", cell: (request) => [operationTag(request), " ", placeOf(request), regionName && h("p", { class: "hint" }, request.region), request.application && h("p", { class: "hint" }, request.application)] },
  { title: "Key", class: "keys", cell: firstKey },
  { title: "Outcome", class: "outcome", cell: (request) => [outcome(request), !["OK", "Slow"].includes(verdictOf(request)[1]) && h("p", { class: "hint why" }, request.why)] },
  { title: "Units", class: "number", cell: (request) => figure(unitsOf(request)) },
  { title: "Latency", class: "number", cell: (request) => milliseconds(request.latency_ms) },
];

/** `current` is the id of the one that the page is about. */
export function requestTable(requests, label, current) {
  const table = dataTable(COLUMNS, requests, { class: "requests" });
  if (current) table.querySelector(`[data-key="${current}"]`)?.setAttribute("aria-current", "true");
  return scroller(table, label);
}
