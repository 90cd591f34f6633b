// Sample items as a table or an index holds them, and as a pattern returns them.

import { h, icon } from "../lib/dom.js";
import { actionsColumn, scroller, tableHead } from "../lib/table.js";
import { count, size } from "../lib/words.js";
import { PROJECTION_NAMES, attribute, attributeNames, showValue, visible } from "../lib/values.js";

const CELL_CHARACTERS = 120;
const MAX_ATTRIBUTES = 40;
const KINDS = { table: "Table", global: "Global index", local: "Local index" };

const cell = (item, name) => (attribute(item, name) ? showValue(item[name], CELL_CHARACTERS) : null);
const keyColumn = (name) => ({ title: [icon("key"), visible(name)] });

/** Each row names its own attributes, as a column for each would be mostly empty where entities share a table. */
function pairs(item, keys) {
  const names = attributeNames([], [item]).filter((name) => !keys.includes(name));
  return h("td", {}, h("div", { class: "pairs" },
    names.slice(0, MAX_ATTRIBUTES).map((name) => h("span", {}, h("small", {}, visible(name)), cell(item, name))),
    names.length > MAX_ATTRIBUTES && h("span", { class: "muted" }, `and ${names.length - MAX_ATTRIBUTES} more`)));
}

export function resultGrid(items, keys) {
  const shown = keys.filter((name) => items.some((item) => attribute(item, name)));
  return scroller(h("table", { class: "data partitions" },
    tableHead([...shown.map(keyColumn), "Attributes"]),
    h("tbody", {}, items.map((item) => h("tr", {}, shown.map((name) => h("td", { class: "key" }, cell(item, name))), pairs(item, shown))))), "Result");
}

function partitionGrid(source, title, buttonsOf) {
  const keys = [...source.partition_keys, ...source.sort_keys];
  const rows = ({ key, items }) => items.map((entry, place) => h("tr", {},
    place === 0 && source.partition_keys.map((name) => h("th", { scope: "rowgroup", class: "key", rowspan: items.length }, cell(key, name))),
    source.sort_keys.map((name) => h("td", { class: "key" }, cell(entry.item, name))),
    h("td", { class: "entity", title: size(entry.size_bytes) }, entry.entity && h("span", { class: "badge" }, entry.entity)),
    pairs(entry.item, keys),
    h("td", { class: "end" }, buttonsOf(entry.sample))));
  return scroller(h("table", { class: "data partitions" },
    tableHead([...keys.map(keyColumn), "Entity", "Attributes", actionsColumn()]),
    source.partitions.map((partition) => h("tbody", {}, rows(partition)))), `Samples in ${title}`);
}

/** One view of the analysis. `buttonsOf(position)` gives a sample's buttons. */
export function sourceCard(source, tableName, buttonsOf) {
  const title = source.index ?? tableName;
  const isIndex = source.kind !== "table";
  const listed = source.partitions.reduce((sum, partition) => sum + partition.items.length, 0);
  const trait = (words, explanation) => h("span", { class: "badge info", title: explanation }, words);
  return h("section", { class: "card", "aria-label": `Samples of ${title}` },
    h("header", { class: "card-header" },
      h("h2", {}, title),
      h("span", { class: "muted" }, [KINDS[source.kind], isIndex && PROJECTION_NAMES.get(source.projection), count(source.count, "item")].filter(Boolean).join(" · ")),
      h("div", { class: "actions" },
        isIndex && source.absent > 0 && trait(`Sparse: ${source.absent} left out`, "Items that lack one of its keys are not in an index, and cost nothing there."),
        isIndex && source.entities.length > 1 && trait("Overloaded", `It serves ${source.entities.join(", ")}.`))),
    listed ? partitionGrid(source, title, buttonsOf)
      : h("p", { class: "card-body muted" }, isIndex ? "No sample has all of this index's keys. Give an entity a template for each, or key the index by its attributes." : "No sample has the table's keys yet."),
    listed < source.count && h("footer", { class: "card-footer muted" }, `The first ${listed} are shown.`));
}
