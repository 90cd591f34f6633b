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
 * Offers a choice wherever `mine` and `theirs` differ. A change that only one side made to `base` is chosen already;
 * where both made one, the user must choose. `merged(formData)` gives the resulting item.
 */
export function merger(base, mine, theirs) {
  const names = attributeNames(keys, [mine, theirs]);
  const rows = names.map((name, index) => {
    const [before, ...values] = [base, mine, theirs].map((item) => attribute(item, name));
    if (same(...values)) return row(name, null, values.map(shown));
    const [iChanged, theyChanged] = values.map((value) => !same(before, value));
    const option = (side, value, checked) =>
      h("label", { class: "choice" }, h("input", { type: "radio", name: `side-${index}`, value: side, required: true, checked }), shown(value));
    const note = iChanged && theyChanged ? badge("warning", "both changed") : badge("neutral", iChanged ? "you changed" : "they changed");
    return row(name, note, [option("mine", values[0], !theyChanged), option("theirs", values[1], !iChanged)]);
  });
  const merged = (choices) => Object.fromEntries(names
    .map((name, index) => [name, attribute(choices.get(`side-${index}`) === "theirs" ? theirs : mine, name)])
    .filter(([, value]) => value));
  return { element: frame(["Your version", "Stored now"], rows), merged };
}
