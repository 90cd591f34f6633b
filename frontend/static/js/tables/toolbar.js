// The bar above the grid. It acts on the selected rows, or without any on all that the search matches.

import { byId, h, icon } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { exact } from "../lib/words.js";
import { ON_RESULTS, ON_SELECTION } from "./actions.js";

const bar = byId("toolbar");
const acts = new WeakMap();

function button({ label, symbol, needs }, act) {
  const element = h("button", { type: "button", class: "button quiet small", "data-needs": needs }, icon(symbol), label);
  acts.set(element, act);
  return element;
}

/** Without a `target` there is nothing to act on. */
export function showToolbar(target, { refresh, clear } = {}) {
  const offered = (!target ? [] : target.keys ? ON_SELECTION : ON_RESULTS)
    .filter((action) => !(action.changes && target.asOf) && (action.isOffered?.(target) ?? true));

  async function run(action) {
    await action.run(target);
    if (action.changes) await refresh();
  }

  bar.hidden = !target;
  byId("acted-on").textContent = target?.keys ? `${exact(target.keys.length)} selected` : "All pages";
  bar.classList.toggle("selecting", Boolean(target?.keys));
  byId("grid-actions").replaceChildren(
    ...offered.map((action) => button(action, () => run(action))),
    target?.keys ? button({ label: "Clear selection", symbol: "close" }, clear) : "");
}

onAction("#grid-actions button", (pressed) => acts.get(pressed)());
