// Controls that are bound to a path in the design. The page is patched after every keystroke, and a patched element
// keeps its old listeners, so each control has a key under which its newest behaviour is looked up.

import { delegate, h, icon } from "../lib/dom.js";
import { field } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { numberOf, numberProblem } from "../lib/numbers.js";
import { toast } from "../lib/parts.js";
import { exact } from "../lib/words.js";
import { may } from "../lib/roles.js";
import { equal, valueAt, withValue } from "./paths.js";
import { change, design, endTyping, forgetTyping, set } from "./store.js";
import { redraw } from "./view.js";

const bindings = new Map();
const actions = new Map();
const keyOf = (...parts) => JSON.stringify(parts);
const keyed = (key) => ({ "data-key": key, "data-control": true });

/** `parse(control)` gives the value or throws; `write(design, value)` gives the next design. */
function bound(tag, path, { read = (value) => value, write, show, parse, scope }, attributes, ...children) {
  const key = keyOf(path, scope ?? "");
  write ??= (before, value) => withValue(before, path, value);
  bindings.set(key, { value: read(valueAt(design, path)), write, show, parse });
  const lock = tag === "select" || attributes.type === "checkbox" ? "disabled" : "readonly";
  return h(tag, { ...keyed(key), [lock]: !may("operator"), ...attributes }, children);
}

const TYPED = { autocomplete: "off", spellcheck: "false" };

/** `blank` is the value of an empty field. */
export function text(path, { read, write, scope, blank = "", multiline = false, ...attributes } = {}) {
  const binding = { read: read ?? ((value) => value ?? blank), write, scope, show: (value) => value ?? "", parse: ({ value }) => value || blank };
  return bound(multiline ? "textarea" : "input", path, binding, { class: "mono", maxlength: multiline ? 4096 : 255, rows: multiline && 1, ...TYPED, ...attributes });
}

export function number(path, { max = 1e13, fractional = false, blank = 0, read, write, ...attributes } = {}) {
  function parse({ value }) {
    if (!value.trim()) return blank;
    const problem = numberProblem(value, { min: 0, max, isWhole: !fractional });
    if (problem) throw new Error(problem);
    return numberOf(value);
  }

  const show = (value) => (value === null || value === undefined ? "" : exact(value));
  return bound("input", path, { read, write, show, parse }, { class: "figure", inputmode: "decimal", ...TYPED, ...attributes });
}

/** `options` are [value, words]. A value that is none of them is offered too, so that it is never shown as another. */
export function select(path, options, { read = (value) => value, write, ...attributes } = {}) {
  const current = read(valueAt(design, path));
  const all = options.some(([value]) => value === current) ? options : [...options, [current, `${current} (missing)`]];
  const binding = { read, write, scope: "select", show: JSON.stringify, parse: ({ value }) => JSON.parse(value) };
  return bound("select", path, binding, attributes, all.map(([value, words]) => h("option", { value: JSON.stringify(value) }, words)));
}

export function checkbox(path, words, binding = {}) {
  const box = bound("input", path, { ...binding, parse: ({ checked }) => checked }, { type: "checkbox" });
  return h("label", { class: "choice", "data-key": box.dataset.key }, box, words);
}

/** A list of names, chosen from those `offered`. */
export function nameChoices(path, legend, offered, hint) {
  const chosen = valueAt(design, path);
  const choice = (name) => checkbox(path, h("span", { class: "mono" }, name), {
    scope: name,
    read: (names) => names.includes(name),
    write: (before, wanted) => withValue(before, path, wanted ? [...chosen, name] : chosen.filter((each) => each !== name)),
  });
  return h("fieldset", { class: "field", "data-key": keyOf(path) }, h("legend", {}, legend),
    h("div", { class: "chips" }, [...new Set([...offered, ...chosen])].filter(Boolean).map(choice)),
    hint && h("p", { class: "hint" }, hint));
}

/** Keyed, so that a patch keeps the field with its control. */
export function boundField(label, control, hint) {
  control.id = `field-${encodeURIComponent(control.dataset.key)}`;
  return field(label, control, hint, { "data-key": control.dataset.key });
}

/** A button with no look of its own. `name` tells it from all others. */
export function pressable(name, action, attributes, ...children) {
  const key = keyOf(name);
  actions.set(key, action);
  return h("button", { type: "button", "data-key": key, "data-press": true, ...attributes }, children);
}

/** It is taken to change the design, unless it is given `"data-needs": null`. */
export function button(scope, label, action, { symbol, iconOnly = false, class: kind, ...attributes } = {}) {
  const named = iconOnly && { "aria-label": label, title: label };
  return pressable([scope, label], action, { class: ["button", kind, iconOnly && "quiet icon-only"], "data-needs": "operator", ...named, ...attributes }, symbol && icon(symbol), !iconOnly && label);
}

export const remover = (path, what, options) => button(path, `Remove ${what}`, () => set(path, undefined), { symbol: "close", iconOnly: true, ...options });

/** Add to the list at `path`, and start typing in the new entry's name. `show(place)` brings it into view first. */
export function append(path, entry, show) {
  const list = valueAt(design, path);
  set(path, [...list, entry]);
  show?.(list.length);
  const name = document.querySelector(`input[data-key="${CSS.escape(keyOf([...path, list.length, "name"], ""))}"]`);
  name?.focus();
  name?.select();
}

function holds(control, { value, parse }) {
  try {
    return equal(parse(control), value);
  } catch (error) {
    control.ariaInvalid = "true";
    control.title = error.message;
    return true;
  }
}

/** After patching: show each value, except over text that is being typed and already means it, or means nothing yet. */
export function fillControls() {
  for (const control of document.querySelectorAll("[data-control]")) {
    const binding = bindings.get(control.dataset.key);
    if (control.type === "checkbox") control.checked = binding.value;
    else if (control !== document.activeElement || control.matches("select") || !holds(control, binding)) {
      const wanted = binding.show(binding.value);
      if (control.value !== wanted) control.value = wanted;
    }
  }
}

delegate("input", "[data-control]", (control) => {
  const { parse, write } = bindings.get(control.dataset.key);
  let value;
  try {
    value = parse(control);
  } catch {
    // The 1 of "1,5" was taken as it was typed, and must not stay.
    forgetTyping(control.dataset.key);
    return redraw();
  }
  change((before) => write(before, value), control.matches("select, [type=checkbox]") ? undefined : control.dataset.key);
});

delegate("focusout", "[data-control]", (control) => {
  endTyping();
  if (control.ariaInvalid) toast(`“${control.value}” was not taken. ${control.title}`, "warning");
  // Focus also leaves an element that a patch is removing.
  setTimeout(redraw);
});

onAction("[data-press]", async (pressed) => {
  await actions.get(pressed.dataset.key)();
  if (document.activeElement === document.body) document.getElementById("content").focus({ preventScroll: true });
});
