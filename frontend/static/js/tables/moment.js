// The moment that a search reads.

import { byId } from "../lib/dom.js";
import { momentInput } from "../lib/moments.js";

const input = byId("as-of");
const field = momentInput(input);

export function showMoment(at) {
  field.show(at);
  // A table without history has no such field, unless a link has a moment that must be cleared.
  if (at) input.parentElement.hidden = false;
}

export const readMoment = field.read;
