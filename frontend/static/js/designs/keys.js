// A table's name, keys and settings, and its indexes with their projections.

import { h } from "../lib/dom.js";
import { cardHeader } from "../lib/parts.js";
import { PROJECTION_NAMES, TYPE_NAMES } from "../lib/values.js";
import { append, boundField, button, nameChoices, number, remover, select, text } from "./controls.js";
import { templateInput } from "./entities.js";
import { findings } from "./findings.js";
import { keyNames, namesIn, newIndex, newKey, templateOf } from "./model.js";
import { valueAt, withValue } from "./paths.js";
import { renameIndex, renameKey, renameTable } from "./renames.js";
import { design, set } from "./store.js";

const MAX_KEY_ATTRIBUTES = 4;
const KEY_TYPES = ["S", "N", "B"].map((type) => [type, TYPE_NAMES.get(type)]);
const CLASSES = [["STANDARD", "Standard"], ["STANDARD_INFREQUENT_ACCESS", "Infrequent access"]];
const STREAMS = [[null, "Off"], ["KEYS_ONLY", "Keys only"], ["NEW_IMAGE", "New images"], ["OLD_IMAGE", "Old images"], ["NEW_AND_OLD_IMAGES", "Both images"]];

function keyLine(path, label, isOptional) {
  const name = [...path, "name"];
  const remove = () => set(path, path.at(-1) === "sort_key" ? null : undefined);
  return h("div", { class: "key-line" },
    text(name, { write: renameKey(name), "aria-label": label, placeholder: "Attribute", list: "attribute-names" }),
    select([...path, "type"], KEY_TYPES, { "aria-label": `Type of ${label.toLowerCase()}` }),
    isOptional && button(path, `Remove ${label.toLowerCase()}`, remove, { symbol: "close", iconOnly: true }));
}

const group = (legend, ...children) => h("fieldset", { class: "members", "data-key": legend }, h("legend", {}, legend), children);

function keyLines(path, legend, min, max) {
  const keys = valueAt(design, path);
  return group(legend,
    keys.map((_, place) => keyLine([...path, place], place ? `${legend} ${place + 1}` : legend, keys.length > min)),
    keys.length < max && button(path, `Add ${keys.length ? "attribute to the " : ""}${legend.toLowerCase()}`, () => append(path, newKey("")), { symbol: "plus", class: "small quiet" }));
}

/** A choice between no capacity of its own and one with units. */
function capacityFields(path, label, words, first) {
  const options = { read: Boolean, write: (before, has) => withValue(before, path, has ? first : null) };
  return h("div", { class: "fields", "data-key": "capacity" },
    boundField(label, select(path, [[false, words[0]], [true, words[1]]], options)),
    valueAt(design, path) && [boundField("Read units", number([...path, "read_units"])), boundField("Write units", number([...path, "write_units"]))]);
}

function tableCard(path, table) {
  const name = [...path, "name"];
  const sortKey = [...path, "sort_key"];
  return h("section", { class: "card", "aria-label": "Table" },
    cardHeader("Table", null, remover(path, `the table ${table.name}`, { symbol: "trash" })),
    h("div", { class: "card-body stack" },
      boundField("Table name", text(name, { write: renameTable(name) })),
      group("Partition key", keyLine([...path, "partition_key"], "Partition key", false)),
      group("Sort key", table.sort_key ? keyLine(sortKey, "Sort key", true) : button(path, "Add sort key", () => set(sortKey, newKey("SK")), { symbol: "plus", class: "small quiet" })),
      capacityFields([...path, "capacity"], "Billing", ["On demand", "Provisioned"], { read_units: 5, write_units: 5 }),
      h("div", { class: "fields" },
        boundField("Table class", select([...path, "table_class"], CLASSES)),
        boundField("Stream", select([...path, "stream"], STREAMS)),
        boundField("Time to live", text([...path, "ttl_attribute"], { blank: null, placeholder: "no attribute", list: "attribute-names" }))),
      findings(path, ([, , part, inner]) => inner === undefined || !["indexes", "entities", "samples"].includes(part))));
}

/** Which entities are in an index, and the templates that put them there. */
function members(tablePath, table, index, position) {
  const keys = [...(index.kind === "global" ? index.partition_keys : []), ...index.sort_keys].filter((key) => key.name);
  const row = (entity, place) => h("div", { class: "template" },
    h("span", { class: "truncate" }, entity.name, " ", h("small", { class: "muted" }, keyNames(table, index).every((name) => templateOf(entity, name)) ? "in" : "out")),
    keys.map((key, at) => templateInput([...tablePath, "entities", place], entity, key, [position, at])));
  return table.entities.length > 0 && keys.length > 0 && group(`Templates for ${keys.map((key) => key.name).join(" and ")}`, table.entities.map(row));
}

function indexCard(tablePath, table, index, position) {
  const path = [...tablePath, "indexes", position];
  const isGlobal = index.kind === "global";
  const title = isGlobal ? "Global index" : "Local index";
  const keys = [...keyNames(table), ...keyNames(table, index)];
  return h("section", { class: "card", "aria-label": `${title} ${index.name}`, "data-index": position },
    cardHeader(title, isGlobal ? "Any keys; lags a little" : "The table's partitions in another order", remover(path, `the index ${index.name}`, { symbol: "trash" })),
    h("div", { class: "card-body stack" },
      h("div", { class: "fields" },
        boundField("Index name", text([...path, "name"], { write: renameIndex([...path, "name"]) })),
        boundField("Projection", select([...path, "projection"], [...PROJECTION_NAMES]))),
      index.projection === "INCLUDE" && nameChoices([...path, "included"], "Included attributes", namesIn(table.entities).filter((name) => !keys.includes(name)), "Keys are always included."),
      isGlobal && keyLines([...path, "partition_keys"], "Partition key", 1, MAX_KEY_ATTRIBUTES),
      keyLines([...path, "sort_keys"], "Sort key", isGlobal ? 0 : 1, isGlobal ? MAX_KEY_ATTRIBUTES : 1),
      members(tablePath, table, index, position),
      isGlobal && table.capacity && capacityFields([...path, "capacity"], "Capacity", ["As the table", "Its own"], table.capacity),
      findings(path)));
}

export function keysForm(place) {
  const path = ["tables", place];
  const table = design.tables[place];
  const adder = (kind) => button(path, `Add ${kind} index`, () => append([...path, "indexes"], newIndex(table, kind)), { symbol: "plus" });
  return [
    tableCard(path, table),
    table.indexes.map((index, position) => indexCard(path, table, index, position)),
    h("div", { class: "row" }, adder("global"), adder("local")),
    h("datalist", { id: "attribute-names" }, namesIn(table.entities).map((name) => h("option", { value: name }))),
  ];
}
