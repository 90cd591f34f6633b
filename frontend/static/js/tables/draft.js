// The item being edited, shown as a form or as DynamoDB JSON.

import { h } from "../lib/dom.js";
import { blank, mapInput } from "../lib/value_inputs.js";
import { keys } from "../lib/current_table.js";
import { attribute, attributeNames, checkShape, countValues, isObject } from "../lib/values.js";

// Beyond this a form is too slow to build, and too long to use.
const MAX_FORM_VALUES = 2000;
const holder = document.getElementById("draft");
export const viewButtons = [...document.querySelectorAll("[data-view]")];

let view = "form";
let read;

const fitsForm = (item) => countValues({ M: item }) <= MAX_FORM_VALUES;

export const blankItem = () => Object.fromEntries(keys.map(({ name, type }) => [name, blank(type)]));

/** Throws if what is typed is not an item. */
export const readDraft = () => read();

export function showDraft(item) {
  if (!fitsForm(item)) view = "json";
  for (const button of viewButtons) button.ariaPressed = button.dataset.view === view;
  read = view === "form" ? showForm(item) : showJson(item);
}

/** Throws, and stays as it is, if the other view could not hold the draft exactly. */
export function switchView(wanted) {
  const item = read();
  if (wanted === "form") {
    if (!fitsForm(item)) throw new Error(`The form holds up to ${MAX_FORM_VALUES} values. Edit this item as JSON.`);
    const missing = keys.find(({ name, type }) => attribute(item, name)?.[type] === undefined);
    if (missing) throw new Error(`The item needs its key ${missing.name}, of type ${missing.type}.`);
  }
  view = wanted;
  showDraft(item);
}

function showForm(item) {
  const { lines, adder, read: readForm } = mapInput(item, undefined, { order: attributeNames(keys, [item]), keyCount: keys.length });
  const titles = h("div", { class: "member titles", "aria-hidden": true }, ["Name", "Type", "Value"].map((title) => h("span", {}, title)));
  holder.replaceChildren(h("div", { class: "members" }, titles, lines, adder));
  return readForm;
}

function showJson(item) {
  const text = h("textarea", { class: "json mono", "aria-label": "The item in DynamoDB JSON", spellcheck: "false" });
  const lines = attributeNames(keys, [item]).filter((name) => attribute(item, name)).map((name) => {
    const short = JSON.stringify(item[name]);
    const value = short.length <= 80 ? short : JSON.stringify(item[name], null, 2).replaceAll("\n", "\n  ");
    return `  ${JSON.stringify(name)}: ${value}`;
  });
  text.value = `{\n${lines.join(",\n")}\n}`;
  holder.replaceChildren(text);
  return () => parseItem(text.value);
}

function parseItem(text) {
  let item;
  try {
    item = JSON.parse(text);
  } catch (error) {
    throw new Error(`This is not JSON. ${error.message}`);
  }
  if (!isObject(item)) throw new Error("An item is a JSON object.");
  for (const [name, value] of Object.entries(item)) checkShape(value, name);
  return item;
}
