// Choosing rows of the grid. A selection is of one page, so nothing is acted on that is out of sight.

import { keyOf, keyToParameters } from "../lib/current_table.js";
import { h, icon } from "../lib/dom.js";
import { ROW_LINKS } from "./actions.js";

const named = (item) => keyToParameters(item).map(([, text]) => text).join(", ");

const rowLink = (item) => ({ label, symbol, href }) =>
  h("a", { class: "button quiet small icon-only", href: href(keyOf(item)), title: label, "aria-label": `${label} of ${named(item)}` }, icon(symbol));

/** Give each row of `table` a checkbox. `changed(keys)` is called with the keys of those that are ticked. */
export function addSelection(table, items, changed) {
  const all = h("input", { type: "checkbox", "aria-label": "Select every row of this page" });
  const boxes = items.map((item) => h("input", { type: "checkbox", "aria-label": `Select ${named(item)}` }));
  let anchor;

  function report() {
    const chosen = items.filter((_, place) => boxes[place].checked);
    all.checked = chosen.length === items.length;
    all.indeterminate = chosen.length > 0 && !all.checked;
    changed(chosen.map(keyOf));
  }

  function set(some, isChecked) {
    for (const box of some) box.checked = isChecked;
    report();
  }

  function onClick({ target, shiftKey }) {
    if (target === all) return set(boxes, all.checked);
    const place = boxes.indexOf(target);
    if (place < 0) return;
    const from = shiftKey ? (anchor ?? place) : place;
    anchor = place;
    set(boxes.slice(Math.min(from, place), Math.max(from, place) + 1), target.checked);
  }

  function onKey(event) {
    if (event.target.closest("form")) return;
    const place = event.target.closest("tbody tr")?.sectionRowIndex;
    const step = event.shiftKey && { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.key === "Escape") set(boxes, false);
    else if (event.key === "a" && (event.ctrlKey || event.metaKey)) set(boxes, true);
    else if (place === undefined) return;
    else if (step) set([boxes[place], boxes[place + step] ?? boxes[place]], true);
    else if (event.key === " " && event.target !== boxes[place]) set([boxes[place]], !boxes[place].checked);
    else return;
    event.preventDefault();
  }

  const lead = (box, links) => h("td", { class: "lead" }, h("label", {}, box), links);
  table.tHead.rows[0].prepend(lead(all));
  for (const [place, row] of [...table.tBodies[0].rows].entries()) row.prepend(lead(boxes[place], ROW_LINKS.map(rowLink(items[place]))));
  table.addEventListener("click", onClick);
  table.addEventListener("keydown", onKey);
  return { clear: () => set(boxes, false), focus: () => all.focus() };
}
