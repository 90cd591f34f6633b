// Editing one attribute in its cell. A row may be old, or an index's part of an item, so only that attribute is
// written, and only if the table's item still has what the cell showed.

import { itemUrl, keyOf } from "../lib/current_table.js";
import { h, patch } from "../lib/dom.js";
import { explain, onSubmit } from "../lib/forms.js";
import { toast } from "../lib/parts.js";
import { blank, valueInput } from "../lib/value_inputs.js";
import { attribute, same, showValue, unpack } from "../lib/values.js";
import { CELL_CHARACTERS } from "./results.js";
import { Changed, load, replace } from "./saving.js";

const openForms = () => [...document.querySelectorAll(".cell-editor")];
const typedForm = () => openForms().find((form) => form.dataset.typed);

/** Whether a cell holds typing that is not saved. If so, the user is led to it. */
export function isEditing() {
  const form = typedForm();
  form?.querySelector(":enabled").focus();
  if (form) toast("Save or cancel this edit first.", "warning");
  return Boolean(form);
}

function withValue(item, name, value) {
  const others = Object.entries(item).filter(([other]) => other !== name);
  return Object.fromEntries(value ? [...others, [name, value]] : others);
}

/** Gives the value as it is stored, since 1.0 becomes 1. Without a `value` it removes the attribute. */
async function save(key, name, seen, value) {
  const stored = await load(key);
  const present = attribute(stored.item, name);
  if (!stored.item || stored.isSplit) throw new Changed(stored);
  // An earlier try, whose answer was lost, may have written it.
  if (same(present, value)) return value;
  if (!same(present, seen)) throw new Changed(stored);
  await replace(stored, withValue(stored.item, name, value));
  return load(key).then(({ item }) => attribute(item, name), () => value);
}

function conflictWords({ key, item, isSplit }, name) {
  if (!item) return "This item has been deleted, so nothing was saved.";
  if (isSplit) return ["This item has concurrent versions, so nothing was saved. ", h("a", { href: itemUrl(key) }, "Open the item")];
  const value = attribute(item, name);
  return ["Nothing was saved, as another writer changed this item. It now has ", value ? showValue(value, CELL_CHARACTERS) : "no value", " here. Save again to replace that."];
}

/** Let `cell`, which shows the attribute `name` of `row`, be edited. An empty one starts with the type of `rows`. */
export function makeEditable(cell, row, name, rows) {
  let shown = attribute(row, name);
  let wasFocused = false;

  function close() {
    const hadFocus = cell.contains(document.activeElement);
    cell.replaceChildren(shown ? showValue(shown, CELL_CHARACTERS) : "");
    if (hadFocus) cell.focus();
  }

  function open() {
    for (const form of openForms()) if (!form.dataset.typed) form.reset();
    const input = valueInput(shown ?? blank(unpack(rows.map((each) => attribute(each, name)).find(Boolean) ?? blank("S"))[0]), name);
    const problem = h("p", { class: "notice error", role: "alert" });
    const remover = shown && h("button", { class: "button quiet small push" }, "Remove attribute");
    const form = h("form", { class: "cell-editor", "aria-label": `Edit ${name}`, onreset: close, oninput: () => { form.dataset.typed = "yes"; } },
      h("div", { class: "member operand" }, input.type, input.content, input.nested),
      problem,
      h("div", { class: "actions" }, h("button", { class: "button primary small" }, "Save"), h("button", { type: "reset", class: "button small" }, "Cancel"), remover));

    onSubmit(form, async (_, submitter) => {
      const value = remover && submitter === remover ? undefined : input.read();
      try {
        if (!same(value, shown)) shown = await save(keyOf(row), name, shown, value);
        close();
      } catch (error) {
        const isChanged = error instanceof Changed;
        if (isChanged && error.stored.item && !error.stored.isSplit) shown = attribute(error.stored.item, name);
        patch(problem, isChanged ? conflictWords(error.stored, name) : explain(error));
      }
    }, problem);
    cell.replaceChildren(form);
    const control = input.content.querySelector(":enabled") ?? input.type;
    control.focus({ preventScroll: true });
    control.select?.();
    form.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  cell.classList.add("editable");
  // A second click, however late, as a phone has no double click.
  cell.addEventListener("pointerdown", () => { wasFocused = document.activeElement === cell; });
  cell.addEventListener("click", () => {
    if (wasFocused && !cell.querySelector("form")) open();
    wasFocused = false;
  });
  cell.addEventListener("keydown", (event) => {
    const form = cell.querySelector("form");
    if (form && event.key === "Escape" && !event.isComposing) form.reset();
    else if (!form && ["Enter", "F2"].includes(event.key)) open();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
}

addEventListener("beforeunload", (event) => typedForm() && event.preventDefault());
