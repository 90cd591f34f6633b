// Two versions of an item side by side, and merging them attribute by attribute.

import { h } from "../lib/dom.js";
import { badge } from "../lib/parts.js";
import { frame, row, shown } from "../lib/side_by_side.js";
import { keys } from "../lib/current_table.js";
import { attribute, attributeNames, same } from "../lib/values.js";

export function comparison(titles, left, right) {
  return frame(titles, attributeNames(keys, [left, right]).map((name) => {
    const values = [attribute(left, name), attribute(right, name)];
    return row(name, !same(...values) && badge("warning", "differs"), values.map(shown));
  }));
}

export const single = (title, item) => frame([title], attributeNames(keys, [item]).map((name) => row(name, null, [shown(item[name])])));

/** An item before and after a write: its keys, what changed, and then the rest. */
export function changes(before, after) {
  const names = attributeNames(keys, [before, after]);
  const leading = names.filter((name, index) => index < keys.length || !same(attribute(before, name), attribute(after, name)));
  return frame(["Old image", "New image"], [...new Set([...leading, ...names])].map((name) => {
    const [was, is] = [attribute(before, name), attribute(after, name)];
    const note = was && is ? badge("warning", "changed") : is ? badge("ok", "added") : badge("error", "removed");
    return row(name, !same(was, is) && note, [was, is].map(shown));
  }));
}

/**
 * Merges the changes that `mine` and `theirs` made to `base`. `clashes` are the names that both changed, differently,
 * and are not `settled` in my favour. `element` asks about those, and `merged(formData)` gives the resulting item.
 */
export function merger(base, mine, theirs, settled) {
  const names = attributeNames(keys, [mine, theirs]);
  const differ = (name, left, right) => !same(attribute(left, name), attribute(right, name));
  const clashes = names.filter((name) => !settled.has(name) && differ(name, base, mine) && differ(name, base, theirs) && differ(name, mine, theirs));
  const rows = clashes.map((name, index) => row(name, badge("warning", "both changed"), Object.entries({ mine, theirs }).map(([side, item]) =>
    h("label", { class: "choice" }, h("input", { type: "radio", name: `side-${index}`, value: side, required: true }), shown(attribute(item, name))))));
  function merged(choices) {
    for (const [index, name] of clashes.entries()) if (choices.get(`side-${index}`) === "mine") settled.add(name);
    const isMine = (name) => settled.has(name) || (!clashes.includes(name) && differ(name, base, mine));
    return Object.fromEntries(names.map((name) => [name, attribute(isMine(name) ? mine : theirs, name)]).filter(([, value]) => value));
  }
  return { clashes, element: frame(["Your version", "Stored now"], rows), merged };
}
