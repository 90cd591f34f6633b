// Defining indexes, for a new table or an existing one. The drafts travel as JSON in the form's `indexes` field,
// in the shape of console/data/tables/index_drafts.py.

import { h, icon } from "../lib/dom.js";
import { field, menu } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { NUMBER_FIELD, numberIn } from "../lib/number_fields.js";
import { toast } from "../lib/parts.js";
import { collection, textInput } from "../lib/value_inputs.js";
import { PROJECTION_NAMES, TYPE_NAMES } from "../lib/values.js";

const KEY_TYPES = ["S", "N", "B"];
const BLANK_KEY = { name: "", type: "S" };
const MAX_KEY_ATTRIBUTES = 4;

const holder = document.getElementById("index-drafts");
const form = holder.closest("form");
const isSingle = "single" in holder.dataset;
const readers = new Map();

const blankDraft = (isGlobal) => ({
  name: "",
  is_global: isGlobal,
  partition: isGlobal ? [BLANK_KEY] : [],
  sort: isGlobal ? [] : [BLANK_KEY],
  projection: "ALL",
  included: [""],
  read_units: 5,
  write_units: 5,
});

const group = (legend, ...children) => h("fieldset", { class: "field" }, h("legend", {}, legend), children);

function keyInput(label, keys, { min, max }) {
  function line({ name, type }, index, remover) {
    const title = `${label} attribute ${index + 1}`;
    const nameInput = textInput(name, { "aria-label": title, placeholder: "Attribute", required: true });
    const select = menu({ "aria-label": `Type of ${title.toLowerCase()}` }, KEY_TYPES.map((code) => [code, TYPE_NAMES.get(code)]), type);
    return {
      element: h("div", { class: "member" }, nameInput.element, select, index >= min && remover(title.toLowerCase())),
      read: () => ({ name: nameInput.read(), type: select.value }),
    };
  }

  const { lines, adder, read } = collection(keys, line, BLANK_KEY, "attribute", label.toLowerCase());
  const limit = () => (adder.hidden = lines.childElementCount >= max);
  lines.addEventListener("input", limit);
  limit();
  return { element: group(label, lines, adder), read };
}

function includedInput(names) {
  function line(name, index, remover) {
    const input = textInput(name, { "aria-label": `Included attribute ${index + 1}`, placeholder: "Attribute" });
    return { element: h("div", { class: "member plain" }, input.element, remover(`included attribute ${index + 1}`)), read: input.read };
  }

  const { lines, adder, read } = collection(names, line, "", "attribute", "the projection");
  return { element: group("Included attributes", lines, adder), read: () => read().filter(Boolean) };
}

function addDraft(draft) {
  const name = h("input", { class: "mono", value: draft.name, required: true, pattern: "[A-Za-z0-9_.\\-]{3,255}", title: "3 to 255 letters, digits, dots, hyphens and underscores.", autocomplete: "off", spellcheck: "false" });
  const partition = draft.is_global && keyInput("Partition key", draft.partition, { min: 1, max: MAX_KEY_ATTRIBUTES });
  const sort = keyInput("Sort key", draft.sort, draft.is_global ? { min: 0, max: MAX_KEY_ATTRIBUTES } : { min: 1, max: 1 });
  const projection = menu({ onchange: showIncluded }, PROJECTION_NAMES, draft.projection);
  const included = includedInput(draft.included);
  const [readUnits, writeUnits] = [draft.read_units, draft.write_units].map((value) => h("input", { ...NUMBER_FIELD, min: 1, value }));
  const title = draft.is_global ? "Global index" : "Local index";

  function showIncluded() {
    included.element.hidden = projection.value !== "INCLUDE";
  }

  function remove() {
    readers.delete(element);
    element.remove();
    write();
    form.querySelector("[data-add-index]").focus();
  }

  const element = h("div", { class: ["index-draft", !isSingle && "framed"], role: "group", "aria-label": title },
    !isSingle && h("div", { class: "row" }, h("h3", {}, title), h("button", { type: "button", class: "button small quiet push", onclick: remove }, icon("close"), "Remove")),
    h("div", { class: "columns" }, field("Index name", name), field("Projection", projection)),
    h("div", { class: "columns" }, partition ? partition.element : group("Partition key", h("p", { class: "muted" }, "That of the table")), sort.element),
    included.element,
    draft.is_global && h("div", { class: "columns throughput" }, field("Index read units", readUnits), field("Index write units", writeUnits)));

  const units = (input) => (Number.isNaN(numberIn(input)) ? null : numberIn(input));
  readers.set(element, () => ({
    name: name.value,
    is_global: draft.is_global,
    partition: partition ? partition.read() : [],
    sort: sort.read(),
    projection: projection.value,
    included: included.read(),
    read_units: units(readUnits),
    write_units: units(writeUnits),
  }));
  showIncluded();
  holder.append(element);
  return name;
}

onAction("[data-add-index]", (button) => addDraft(blankDraft(button.dataset.addIndex === "global")).focus());

const write = () => (form.elements.indexes.value = JSON.stringify([...readers.values()].map((read) => read())));

form.addEventListener("submit", (event) => {
  const shown = [...holder.querySelectorAll("input")].filter((input) => input.checkVisibility());
  if (!shown.every((input) => input.reportValidity())) return event.preventDefault();
  try {
    write();
  } catch (error) {
    event.preventDefault();
    toast(error.message, "error");
  }
});

/** A form that was refused, or left and opened again, comes back with its drafts. */
function showDrafts() {
  const drafts = JSON.parse(form.elements.indexes.value || "[]");
  readers.clear();
  holder.replaceChildren();
  for (const draft of drafts) addDraft(draft);
  if (isSingle && !drafts.length) addDraft(blankDraft(true)).focus();
}

holder.addEventListener("input", write);
form.elements.indexes.addEventListener("change", showDrafts);
showDrafts();
