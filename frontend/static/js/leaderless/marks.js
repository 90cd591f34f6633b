// Siblings on a leaderless table's own pages: marks in the list of items, and the versions above the editor.

import { h, icon } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { itemUrl, keys, tableName } from "../lib/current_table.js";
import { placeId } from "./places.js";
import { siblingsTable, title } from "./siblings.js";

const MAX_PAGE_SIZE = 1000;

/** Mark the rows of `grid` whose items have siblings. */
export async function markSiblings(grid) {
  const { results } = await rest("GET", `conflicts/?table=${tableName}&page_size=${MAX_PAGE_SIZE}`);
  const conflicts = new Map(results.map((conflict) => [itemUrl(conflict.Key), conflict]));
  for (const link of grid.querySelectorAll("tbody th a:not([tabindex])")) {
    const conflict = conflicts.get(link.getAttribute("href"));
    if (!conflict) continue;
    const href = `/conflicts/?table=${tableName}#${placeId(conflict)}`;
    link.after(h("a", { class: "badge warning", href }, icon("warning"), count(conflict.sibling_count, "version")));
  }
}

/** What a save would replace, if that is more than the item in the editor. `startFrom(item)` fills the editor. */
export function siblingsNotice(siblings, startFrom) {
  if (!(siblings?.length > 1)) return [];
  const start = ({ Item: item }, index) =>
    item && h("button", { class: "button small", "data-needs": "operator", onclick: () => startFrom(item) }, `Start from ${title(index).toLowerCase()}`);
  return [
    h("p", { class: "notice warning" }, icon("warning"), `This item has ${siblings.length} concurrent versions. Saving or deleting replaces all of them.`),
    siblingsTable(keys.map((key) => key.name), siblings, start),
  ];
}
