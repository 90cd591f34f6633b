// The moment that a search reads. Its field is in local time, and the address has it in UTC, to be shared.

import { byId } from "../lib/dom.js";
import { moment } from "../lib/words.js";

const input = byId("as-of");
let shown;

const local = (at) => `${moment(at).replace(" ", "T")}.${new Date(at).toISOString().slice(-4, -1)}`;

export function showMoment(at) {
  input.value = Number.isNaN(Date.parse(at)) ? "" : local(at);
  shown = { at, text: input.value };
  // A table without history has no such field, unless a link has a moment that must be cleared.
  if (at) input.parentElement.hidden = false;
}

/** Untouched, it is what was shown: the field drops microseconds, and cannot tell an hour that comes twice. */
export function readMoment() {
  if (!input.value) return undefined;
  return input.value === shown.text ? shown.at : new Date(input.value).toISOString();
}
