// Items in DynamoDB's JSON. Numbers and binaries stay text throughout, and any name is legal, `__proto__` too:
// read attributes with `attribute`, and build items with Object.fromEntries.

import { h } from "./dom.js";

export const TYPE_NAMES = new Map(Object.entries({
  S: "String", N: "Number", B: "Binary", BOOL: "Boolean", NULL: "Null",
  L: "List", M: "Map", SS: "String set", NS: "Number set", BS: "Binary set",
}));
export const PROJECTION_NAMES = new Map(Object.entries({ ALL: "All attributes", KEYS_ONLY: "Keys only", INCLUDE: "Keys and some attributes" }));
export const SET_TYPES = new Set(["SS", "NS", "BS"]);

const CONTROLS = /(\p{Cc})/u;

export const isObject = (json) => json !== null && typeof json === "object" && !Array.isArray(json);

export const attribute = (item, name) => (item && Object.hasOwn(item, name) ? item[name] : undefined);

/** A value's [type, content]. */
export const unpack = (value) => Object.entries(value)[0];

/** Every name in these items: the keys first, then the rest in order. */
export function attributeNames(keys, items) {
  const others = new Set(items.flatMap((item) => Object.keys(item ?? {})));
  return [...new Set([...keys.map((key) => key.name), ...[...others].sort()])];
}

/** Throws unless `value` has the shape of an attribute value. What it holds is for the server to judge. */
export function checkShape(value, path) {
  const [type, content] = isObject(value) && Object.keys(value).length === 1 ? unpack(value) : [];
  if (!TYPE_NAMES.has(type)) throw new Error(`${path} needs exactly one type, as in {"S": "text"}.`);
  const need = (holds, what) => {
    if (!holds) throw new Error(`${path}: the type ${type} takes ${what}.`);
  };
  if (type === "M" || type === "L") {
    need(type === "M" ? isObject(content) : Array.isArray(content), type === "M" ? "an object" : "a list");
    for (const [name, child] of Object.entries(content)) checkShape(child, type === "M" ? `${path}.${name}` : `${path}[${name}]`);
  } else if (SET_TYPES.has(type)) need(Array.isArray(content) && content.every((text) => typeof text === "string"), "a list of quoted texts");
  else if (type === "BOOL") need(typeof content === "boolean", "true or false");
  else if (type === "NULL") need(content === true, "true");
  else need(typeof content === "string", "quoted text");
}

/** How many values this one is made of, itself included. */
export function countValues(value) {
  const [type, content] = unpack(value);
  if (type === "M" || type === "L") return Object.values(content).reduce((sum, child) => sum + countValues(child), 1);
  return SET_TYPES.has(type) ? content.length + 1 : 1;
}

/** One line of text that only equal values share. */
function literal(value) {
  const [type, content] = unpack(value);
  if (type === "S") return JSON.stringify(content);
  if (type === "B") return `b${JSON.stringify(content)}`;
  if (type === "NULL") return "null";
  if (type === "L") return `[${content.map(literal).join(", ")}]`;
  if (type === "M") return `{${Object.keys(content).sort().map((name) => `${JSON.stringify(name)}: ${literal(content[name])}`).join(", ")}}`;
  if (SET_TYPES.has(type)) return `<<${content.map((member) => literal({ [type[0]]: member })).sort().join(", ")}>>`;
  return String(content);
}

/** Either value may be undefined. */
export const same = (left, right) => (left && right ? unpack(left)[0] === unpack(right)[0] && literal(left) === literal(right) : left === right);

export const escapeControl = (character) =>
  ({ "\n": "\\n", "\r": "\\r", "\t": "\\t" })[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text as nodes, with the characters that a page would hide spelled out. */
export const visible = (text) => text.split(CONTROLS).map((part, index) => (index % 2 ? h("mark", {}, escapeControl(part)) : part));

export function showValue(value, maxLength = Infinity) {
  const [type, content] = unpack(value);
  const whole = type === "S" || type === "B" ? content : literal(value);
  const text = whole.length > maxLength ? `${whole.slice(0, maxLength).toWellFormed()}…` : whole;
  return h("span", { class: "value", "data-type": type, title: `${TYPE_NAMES.get(type)}: ${text}` },
    type === "B" && h("small", {}, "base64"),
    text === "" ? h("small", {}, "empty") : visible(text));
}
