// What the pages that list items share: the grid, and what stands in its place.

import { h, icon } from "../lib/dom.js";
import { itemUrl } from "../lib/current_table.js";
import { explain } from "../lib/forms.js";
import { empty } from "../lib/parts.js";
import { tableHead } from "../lib/table.js";
import { attribute, attributeNames, showValue, visible } from "../lib/values.js";
import { counted } from "../lib/words.js";

const MAX_COLUMNS = 40;
export const CELL_CHARACTERS = 300;

export function failure(title, error) {
  const reasons = error.body?.reasons?.map(({ reason, resource }) => [h("br"), h("span", { class: "small mono" }, `${reason} on ${resource}`)]);
  const element = empty("error", title, [explain(error), reasons]);
  element.role = "alert";
  return element;
}

/**
 * Every item has the `keys`, which link to the editor or to `urlOf(item)`. `indexKeys` are the columns that come next.
 * `adorn(cell, item, name)` is called for each cell but those of the `keys`.
 */
export function grid(items, keys, indexKeys = [], adorn = () => {}, urlOf = itemUrl) {
  // Where a table mixes kinds of item, the columns that most of them fill come first.
  const holders = Map.groupBy(items.flatMap(Object.keys), (name) => name);
  const keyCount = attributeNames([...keys, ...indexKeys], []).length;
  const all = attributeNames([...keys, ...indexKeys], items);
  const names = [...all.splice(0, keyCount), ...all.sort((left, right) => holders.get(right).length - holders.get(left).length)];
  const shown = names.slice(0, MAX_COLUMNS);
  const others = names.slice(MAX_COLUMNS);

  function cell(item, name, index) {
    const value = attribute(item, name);
    if (index >= keys.length) {
      const element = h("td", {}, value && showValue(value, CELL_CHARACTERS));
      adorn(element, item, name);
      return element;
    }
    // The editor gets only the key and loads the item itself, as a row may be a projection of it.
    // The last key attribute is the one that tells a partition's items apart.
    const link = h("a", { href: urlOf(item), tabindex: index < keys.length - 1 && -1 }, showValue(value));
    return h("th", { scope: "row" }, link);
  }

  const more = (item) => h("td", { class: "muted" }, counted(others.filter((name) => attribute(item, name)).length, "attribute"));
  return h("table", { class: "data items" },
    tableHead([...shown.map((name, index) => ({ title: [index < keyCount && icon("key"), visible(name)] })), others.length > 0 && "Not shown"]),
    h("tbody", {}, items.map((item) => h("tr", {}, shown.map((name, index) => cell(item, name, index)), others.length > 0 && more(item)))));
}
