// Controls for attribute values. Each has `read()`, which gives back exactly what it was given until it is edited,
// and throws if what was typed cannot be a value.

import { h, icon } from "./dom.js";
import { menu } from "./fields.js";
import { SET_TYPES, TYPE_NAMES, escapeControl, unpack } from "./values.js";

const BLANK = { BOOL: true, NULL: true, L: [], M: {} };
const HINTS = { N: "Up to 38 digits", B: "Base64" };
const TEXT_TYPES = new Set(["S", "N", "B"]);
const UNESCAPED = { n: "\n", r: "\r", t: "\t", "\\": "\\" };

export const blank = (type) => ({ [type]: BLANK[type] ?? (SET_TYPES.has(type) ? [""] : "") });

/** A textarea of one line looks like an input, so it acts like one. Shift+Enter starts a second line. */
function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target.value.includes("\n")) return;
  event.preventDefault();
  if (!event.repeat) event.target.form.requestSubmit();
}

/** Browsers turn CR into LF in a textarea and drop both in an input, so such text is edited with escapes. */
export function textInput(text, attributes, { multiline = false } = {}) {
  const escaped = (multiline ? /[^\P{Cc}\n\t]/u : /\p{Cc}/u).test(text);
  const control = h(multiline ? "textarea" : "input", { class: "mono", rows: multiline && 1, autocomplete: "off", spellcheck: "false", ...attributes });
  control.value = escaped ? text.replaceAll("\\", "\\\\").replace(/\p{Cc}/gu, escapeControl) : text;
  if (multiline) control.addEventListener("keydown", submitOnEnter);
  const note = escaped && h("span", { class: "badge warning", title: "Holds control characters. Write \\r, \\n, \\t, \\u0000 and \\\\." }, "escaped");

  function unescaped(_, code, letter) {
    if (code) return String.fromCharCode(parseInt(code, 16));
    if (letter) return UNESCAPED[letter];
    throw new Error(`${control.ariaLabel ?? "The text"} is escaped: write a backslash as \\\\.`);
  }

  return {
    element: h("div", { class: "exact" }, control, note),
    control,
    read: () => (escaped ? control.value.replace(/\\(?:u([0-9a-fA-F]{4})|([nrt\\]))?/g, unescaped) : control.value),
  };
}

export const scalarInput = (type, text, attributes, options) => textInput(text, { placeholder: HINTS[type], ...attributes }, options);

const textOf = (type, text, label) => scalarInput(type, text, { "aria-label": label }, { multiline: type !== "N" });

/**
 * A value of any type, as three cells of a `.member` line: `type`, `content`, and `nested` for the lines below it.
 * `label` names it for screen readers and in errors.
 */
export function valueInput(value, label, { fixedType = false } = {}) {
  let [type, initial] = unpack(value);
  // Changing the type and changing it back loses nothing.
  const inputs = new Map([[type, contentInput(type, initial, label)]]);
  const select = menu({ "aria-label": `Type of ${label}`, disabled: fixedType, onchange: changeType }, TYPE_NAMES, type);
  const content = h("div", { class: "content" });
  const nested = h("div", { class: "nested" });

  function changeType() {
    const [before, after] = [type, select.value];
    // Reading can throw, and the select must never show a type that is not the value's.
    select.value = before;
    if (TEXT_TYPES.has(before) && TEXT_TYPES.has(after)) inputs.set(after, textOf(after, inputs.get(before).read(), `Value of ${label}`));
    else if (!inputs.has(after)) inputs.set(after, contentInput(after, blank(after)[after], label));
    select.value = type = after;
    show();
  }

  function show() {
    const { element, lines } = inputs.get(type);
    content.replaceChildren(element ?? "");
    nested.replaceChildren(...(lines ? [lines] : []));
  }

  show();
  return { type: select, content, nested, read: () => ({ [type]: inputs.get(type).read() }) };
}

function contentInput(type, content, label) {
  if (TEXT_TYPES.has(type)) return textOf(type, content, `Value of ${label}`);
  if (type === "NULL") return { element: h("span", { class: "muted mono" }, "null"), read: () => true };
  if (type === "BOOL") {
    const element = menu({ "aria-label": `Value of ${label}` }, ["true", "false"], `${content}`);
    return { element, read: () => element.value === "true" };
  }
  const { lines, adder, read } = type === "M" ? mapInput(content, label) : listInput(type, content, label);
  return { element: adder, lines, read };
}

/** Lines that can be added and removed. `makeLine(entry, index, remover)` gives {element, read}. */
export function collection(entries, makeLine, blankEntry, noun, label) {
  const readers = new Map();
  const lines = h("div", { class: "members" });
  const changed = () => lines.dispatchEvent(new Event("input", { bubbles: true }));
  let made = 0;

  function add(entry) {
    const remover = (name) => h("button", { type: "button", class: "button quiet icon-only", "aria-label": `Remove ${name}`, title: "Remove", onclick: remove }, icon("close"));
    const { element, read } = makeLine(entry, made++, remover);

    function remove() {
      const following = element.nextElementSibling?.querySelector(":enabled") ?? adder;
      readers.delete(element);
      element.remove();
      changed();
      following.focus();
    }

    readers.set(element, read);
    lines.append(element);
    return element;
  }

  function addBlank() {
    add(blankEntry).querySelector(":enabled").focus();
    changed();
  }

  const adder = h("button", { type: "button", class: "button quiet", "aria-label": label && `Add ${noun} to ${label}`, "data-repeats": true, onclick: addBlank }, icon("plus"), `Add ${noun}`);
  for (const entry of entries) add(entry);
  return { lines, adder, read: () => [...readers.values()].map((read) => read()) };
}

function listInput(type, entries, label) {
  function element(value, index, remover) {
    const input = valueInput(value, `${label}[${index}]`);
    return { element: h("div", { class: "member element" }, input.type, input.content, remover(`${label}[${index}]`), input.nested), read: input.read };
  }

  function member(text, index, remover) {
    const input = textOf(type[0], text, `Member ${index + 1} of ${label}`);
    return { element: h("div", { class: "member plain" }, input.element, remover(`member ${index + 1} of ${label}`)), read: input.read };
  }

  return type === "L" ? collection(entries, element, blank("S"), "element", label) : collection(entries, member, "", "member", label);
}

/** A map, or without a `label` a whole item. `order` lists its names, of which the first `keyCount` are keys. */
export function mapInput(members, label, { order = Object.keys(members), keyCount = 0 } = {}) {
  function line([name, value], index, remover) {
    const isKey = index < keyCount;
    const path = (label ? `${label}.` : "") + (name || "new attribute");
    const nameInput = textInput(name, { "aria-label": `Name of ${path}`, placeholder: "Name", disabled: isKey });
    const input = valueInput(value, path, { fixedType: isKey });
    const end = isKey ? icon("key") : remover(path);
    return {
      element: h("div", { class: "member" }, nameInput.element, input.type, input.content, end, input.nested),
      read: () => [nameInput.read(), input.read()],
    };
  }

  const { read, ...parts } = collection(order.map((name) => [name, members[name]]), line, ["", blank("S")], "attribute", label);

  function readUnique() {
    const found = new Map();
    for (const [name, value] of read()) {
      if (found.has(name)) throw new Error(name ? `Two attributes are named ${name}${label ? ` in ${label}` : ""}.` : "Every attribute needs a name.");
      found.set(name, value);
    }
    return Object.fromEntries(found);
  }

  return { ...parts, read: readUnique };
}
