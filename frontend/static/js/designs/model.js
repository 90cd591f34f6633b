// New parts of a design, in the shape of console/designer/model/design.py, and what the forms need to know about one.

import { attribute } from "../lib/values.js";

export const PLACEHOLDER = /\{([^{}:]+)(:\d+)?\}/g;
export const placeholdersIn = (template) => [...template.matchAll(PLACEHOLDER)].map((match) => match[1]);

/** An attribute's name as a condition must write it. */
export const spelled = (name) => (/^(?!(and|or|not|in|between|true|false|null)$)[a-z_][\w#-]*$/i.test(name) ? name : `\`${name}\``);

export function freeName(stem, others, first = stem) {
  const taken = new Set(others.map((other) => other.name));
  let name = first;
  for (let serial = 2; taken.has(name); serial++) name = `${stem}${serial}`;
  return name;
}

export const renamed = (design, remark) => ({ ...design, name: `${design.name.slice(0, 230).toWellFormed()} (${remark})` });

export const newKey = (name) => ({ name, type: "S" });
export const newAttribute = (name = "") => ({ name, type: "S", size: 10, distinct: null, only_in_keys: false });

export const newTable = (name) => ({
  name, partition_key: newKey("PK"), sort_key: newKey("SK"), indexes: [], entities: [], samples: [],
  capacity: null, table_class: "STANDARD", stream: null, ttl_attribute: null, settings: {}, kept: {},
});

export function newIndex(table, kind) {
  const stem = kind === "global" ? "GSI" : "LSI";
  const name = freeName(stem, table.indexes, `${stem}1`);
  const partition = kind === "global" ? [newKey(`${name}PK`)] : [];
  return { name, kind, partition_keys: partition, sort_keys: [newKey(`${name}SK`)], projection: "ALL", included: [], capacity: null, settings: {} };
}

const prefixOf = (name) => name.toUpperCase().replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_|_$/g, "") || "ITEM";

/** What a template starts with, such as ORDER in ORDER#{id}. */
export const labelIn = (template) => template.split("#")[0];

/** A label for the keys of an entity with this name, which none of the `others` has. */
export function freeLabel(name, others) {
  const taken = others.flatMap((other) => Object.values(other.keys).map((template) => ({ name: labelIn(template) })));
  return freeName(`${prefixOf(name)}_`, taken, prefixOf(name));
}

/** Templates that give each item a place of its own. The # after the label keeps ORDER from being the start of ORDER_ITEM. */
export function firstTemplates(table, label, attribute = "id") {
  const keys = [table.partition_key, table.sort_key].filter((key) => key?.name && key.name !== "id" && key.type === "S");
  return Object.fromEntries(keys.map((key) => [key.name, `${label}#{${attribute}}`]));
}

export function newEntity(table) {
  const name = freeName("Entity", table.entities);
  const keys = firstTemplates(table, freeLabel(name, table.entities));
  return { name, count: 1000, attributes: [newAttribute("id")], keys, largest_collection: null, variant_of: "" };
}

export const newPart = (count = 1) => ({ entity: "", count, action: "put", fraction: 0 });

export const newPattern = (changes) => ({
  name: "", table: "", operation: "Query", rate: 1, items: [newPart()], index: null, key_condition: "", filter: "", limit: null,
  descending: false, consistent: false, attributes: [], removes: [], parameters: {}, hottest_percent: 0, page_limit: null,
  mix: { missing_percent: 0, failed_percent: 0, sizes: [], indexes: [] }, ...changes,
});

/** The place of the table that a pattern works on, or -1. */
export const tablePlaceOf = (design, pattern) => design.tables.findIndex((table) => [table.name, ""].includes(pattern.table));

export const entityOf = (table, part) => table?.entities.find((entity) => [entity.name, ""].includes(part?.entity));

/** The key attributes of a table, or of one of its indexes. */
export const keysOf = (table, index) => ({
  partition: (index?.kind === "global" ? index.partition_keys : [table.partition_key]).filter((key) => key.name),
  sort: (index ? index.sort_keys : [table.sort_key]).filter((key) => key?.name),
});

export const keyNames = (table, index) => Object.values(keysOf(table, index)).flat().map((key) => key.name);

export const namesIn = (entities) => [...new Set(entities.flatMap((entity) => entity.attributes.map((each) => each.name)))].filter(Boolean);

/** What an entity has in a key: its template, or its attribute of that name, or nothing. */
export const templateOf = (entity, name) => attribute(entity.keys, name) || (namesIn([entity]).includes(name) ? `{${name}}` : undefined);
