// The form of one access pattern. It offers only what its operation takes.

import { h } from "../lib/dom.js";
import { append, boundField, button, checkbox, nameChoices, number, remover, select, text } from "./controls.js";
import { chooseKeys } from "./lookup.js";
import { mixFields } from "./mix.js";
import { entityOf, keysOf, namesIn, newPart, tablePlaceOf } from "./model.js";
import { withValue } from "./paths.js";
import { design } from "./store.js";
import { open } from "./view.js";

const OPERATIONS = Object.entries({
  GetItem: "one item, by key", Query: "items of one partition", Scan: "every item", BatchGetItem: "several, by key",
  TransactGetItems: "several, at one moment", PutItem: "add or replace", UpdateItem: "change attributes", DeleteItem: "remove one",
  BatchWriteItem: "write several", TransactWriteItems: "all or nothing",
}).map(([name, words]) => [name, `${name}: ${words}`]);
const PARTS_TITLES = { Query: "Items in each call, before the filter", Scan: "Items wanted; it reads all, up to its limit" };
const ACTIONS = { BatchWriteItem: ["put", "delete"], TransactWriteItems: ["put", "update", "delete", "check"] };

export const isPaged = ({ operation }) => operation === "Query" || operation === "Scan";
export const isRead = (pattern) => isPaged(pattern) || pattern.operation.includes("Get");

/** An empty name stands for the first of them. */
const namedSelect = (path, all, attributes) =>
  select(path, all.map(({ name }) => [name, name]), { read: (name) => name || all[0].name, ...attributes });

function partLines(path, pattern, table) {
  const isSingle = pattern.operation.endsWith("Item") && !pattern.operation.startsWith("Batch") && pattern.items.length === 1;
  const actions = ACTIONS[pattern.operation];

  function line(part, place) {
    const at = [...path, "items", place];
    // The field holds the mean, of which the request shows the nearest whole number.
    const mean = {
      fractional: true,
      read: (count) => Number((count + (part.fraction ?? 0)).toFixed(4)),
      write(before, typed) {
        const count = typed && Math.max(1, Math.round(typed));
        return withValue(before, at, { ...part, count, fraction: Number((typed - count).toFixed(4)) });
      },
    };
    return h("div", { class: "part" },
      actions && select([...at, "action"], actions.map((action) => [action, action]), { "aria-label": `Action ${place + 1}` }),
      (!isSingle || part.count !== 1) && number([...at, "count"], { ...mean, "aria-label": `Number of items ${place + 1}` }),
      namedSelect([...at, "entity"], table.entities, { "aria-label": `Entity ${place + 1}` }),
      pattern.items.length > 1 && remover(at, `items ${place + 1}`));
  }

  return h("fieldset", { class: "members", "data-key": "parts" },
    h("legend", {}, isSingle ? "Item" : PARTS_TITLES[pattern.operation] ?? "Items in each call"),
    pattern.items.map(line),
    !isSingle && button(path, "Add another entity", () => append([...path, "items"], newPart()), { symbol: "plus", class: "small quiet" }));
}

function searchFields(path, pattern, table) {
  const { partition: [partition], sort: [sort] } = keysOf(table, table.indexes.find((index) => index.name === pattern.index));
  const example = `${partition?.name ?? "PK"} = "USER#{id}"${sort ? ` AND begins_with(${sort.name}, "ORDER#")` : ""}`;
  const isQuery = pattern.operation === "Query";
  const sources = [[null, "The table"], ...table.indexes.map(({ name, kind }) => [name, `${name} (${kind} index)`])];
  return [
    table.entities.length > 0 && h("div", { class: "row", "data-key": "lookup" },
      button(path, "Choose keys for me", () => chooseKeys(path[1]), { symbol: "key", class: isQuery && !pattern.key_condition && "primary" }),
      h("span", { class: "hint" }, "Say what the caller knows, or write it below.")),
    h("div", { class: "fields", "data-key": "source" },
      boundField("Reads from", select([...path, "index"], sources, { read: (name) => name || null })),
      boundField("Limit", number([...path, "limit"], { blank: null, placeholder: "none" })),
      boundField("Items a page", number([...path, "page_limit"], { blank: null, placeholder: "up to 1 MB", title: "For a call that follows the cursor" }))),
    isQuery && boundField("Key condition", text([...path, "key_condition"], { multiline: true, placeholder: example }), "What the caller passes goes in braces."),
    boundField("Filter", text([...path, "filter"], { multiline: true, placeholder: "total > {least}" }), "Optional. It runs after the read, so it saves no units."),
  ];
}

function attributeFields(path, pattern, table) {
  const names = namesIn(pattern.items.map((part) => entityOf(table, part)).filter(Boolean));
  if (!names.length && !pattern.attributes.length) return null;
  if (isRead(pattern)) return nameChoices([...path, "attributes"], "Attributes needed", names, "Tick none for whole items. The fewer, the less an index must project.");
  const updates = pattern.operation === "UpdateItem" || (pattern.operation === "TransactWriteItems" && pattern.items.some((part) => part.action === "update"));
  return updates && [
    nameChoices([...path, "attributes"], "Attributes set", names, "Only the indexes that hold one of them are written."),
    nameChoices([...path, "removes"], "Attributes removed", names),
  ];
}

export function patternForm(path, pattern) {
  const table = design.tables[tablePlaceOf(design, pattern)];
  return h("div", { class: "stack" },
    boundField("Pattern name", text([...path, "name"], { class: null, placeholder: "List a customer's orders" })),
    h("div", { class: "fields" },
      boundField("Operation", select([...path, "operation"], OPERATIONS)),
      (design.tables.length > 1 || (!table && design.tables.length > 0)) && boundField("Table", namedSelect([...path, "table"], design.tables))),
    h("div", { class: "fields" },
      boundField("Calls a second", number([...path, "rate"], { fractional: true, max: 1e9 })),
      boundField("Busiest key's share, %", number([...path, "hottest_percent"], { fractional: true, max: 100, title: "0 if calls are spread evenly" }))),
    table?.entities.length ? partLines(path, pattern, table) : h("div", { class: "notice info row" },
      h("span", { class: "grow" }, "It gets keys and a price once there is an entity."),
      button(path, "Go to entities", () => open({ tab: "entities" }), { class: "small" })),
    table && isPaged(pattern) && searchFields(path, pattern, table),
    table && attributeFields(path, pattern, table),
    mixFields(path, pattern, isRead(pattern)),
    h("div", { class: "row choices", "data-key": "options" },
      isRead(pattern) && pattern.operation !== "TransactGetItems" && checkbox([...path, "consistent"], "Consistent read"),
      pattern.operation === "Query" && checkbox([...path, "descending"], "Descending order")));
}
