// The table that this page is about: its keys, its addresses and its REST calls.

import { pageData } from "./dom.js";
import { storage } from "./drafts.js";
import { rest } from "./rest.js";
import { attribute } from "./values.js";

export const { name: tableName, keys, indexes, replication, has_history: hasHistory } = pageData("table");

const ROLES = ["partition", "sort"];
const HOME = `/tables/${tableName}/`;

export const call = (verb, body) => rest("POST", `tables/${tableName}/${verb}/`, body);

/** Throws if the item lacks a key attribute, or has one of the wrong type. */
export function keyOf(item) {
  return Object.fromEntries(keys.map(({ name, type }) => {
    const content = attribute(item, name)?.[type];
    if (content === undefined) throw new Error(`The item needs its key ${name}, of type ${type}.`);
    if (content === "") throw new Error(`The key ${name} needs a value.`);
    return [name, { [type]: content }];
  }));
}

/** An item's key as [name, text] pairs for a query string. */
export const keyToParameters = (item, prefix = "") => keys.map(({ name, type }, index) => [prefix + ROLES[index], item[name][type]]);

export function keyFromParameters(parameters, prefix = "") {
  if (!parameters.has(prefix + ROLES[0])) return undefined;
  return Object.fromEntries(keys.map(({ name, type }, index) => [name, { [type]: parameters.get(prefix + ROLES[index]) ?? "" }]));
}

/** What a search reads: the index that it names, or else the table, which has no `name`. */
export function sourceOf(search) {
  const name = search.get("index");
  if (!name) return { partition: keys.slice(0, 1), sort: keys.slice(1), projection: "ALL" };
  const index = indexes.find((each) => each.name === name);
  if (!index) throw new Error(`This table has no index named ${name}.`);
  return index;
}

export const indexKeys = (source) => (source.name ? [...source.partition, ...source.sort] : []);

/** Where a page ends, as parameters. In an index, that takes the index's keys as well as the table's. */
export const cursorToParameters = (source, key) =>
  [...keyToParameters(key, "after_"), ...indexKeys(source).map(({ name, type }, place) => [`after_index${place + 1}`, key[name][type]])];

export function cursorFromParameters(source, search) {
  const key = keyFromParameters(search, "after_");
  const entries = indexKeys(source).map(({ name, type }, place) => [name, { [type]: search.get(`after_index${place + 1}`) ?? "" }]);
  return key && { ...Object.fromEntries(entries), ...key };
}

export const searchUrl = (parameters) => `${HOME}?${new URLSearchParams(parameters)}`;

export const itemUrl = (item) => `${HOME}item/${item ? `?${new URLSearchParams(keyToParameters(item))}` : ""}`;

/** With `asOf`, the page marks the value of that moment. */
export const historyUrl = (item, asOf) => `${HOME}item/history/?${new URLSearchParams([...keyToParameters(item), ...(asOf ? [["as_of", asOf]] : [])])}`;

/** The editor leads back to the search that it was opened from. */
export const rememberSearch = () => storage.set(HOME, location.search);
export const lastSearchUrl = () => HOME + (storage.get(HOME) ?? "");
