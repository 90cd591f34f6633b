// Forms whose controls are named after the members of a request, and can live in the URL.

import { h } from "../lib/dom.js";
import { choice, field, menu, numberField } from "../lib/fields.js";
import { isNumberField, numberIn, validateNumbers } from "../lib/number_fields.js";

const MAX_URL_VALUE = 4000;

/** `options` makes it a menu, of [value, words] pairs. Without a `type` or options it takes a number. */
export function control({ name, label, hint, options, ...attributes }) {
  if (attributes.type === "checkbox") return choice(label, { name, ...attributes });
  if (options) return field(label, menu({ name }, options), hint);
  if (attributes.rows) return field(label, h("textarea", { name, class: "mono", spellcheck: "false", ...attributes }), hint, { class: "field wide" });
  return numberField(label, hint, { name, min: 0, step: "any", required: false, ...attributes });
}

const controls = (holder) => [...holder.querySelectorAll("[name]")];

/** Leaves out what is empty or disabled. */
export function valuesOf(holder) {
  const value = (input) => (isNumberField(input) ? numberIn(input) : input.type === "checkbox" ? input.checked : input.value);
  return Object.fromEntries(controls(holder).filter((input) => !input.disabled && input.value.trim() !== "").map((input) => [input.name, value(input)]));
}

export function setValues(holder, values) {
  for (const input of controls(holder).filter(({ name }) => name in values)) {
    if (input.type === "checkbox") input.checked = String(values[input.name]) === "true";
    else input.value = values[input.name] ?? "";
  }
  validateNumbers(holder);
}

/** Throws the browser's own complaint about the first control that has one, with its label. */
export function check(holder) {
  validateNumbers(holder);
  for (const input of controls(holder)) input.setAttribute("aria-invalid", !input.checkValidity());
  const wrong = holder.querySelector("[name]:invalid");
  if (wrong) throw new Error(`${wrong.labels[0]?.textContent ?? wrong.ariaLabel}: ${wrong.validationMessage}`);
}

export const readUrl = (holder) => setValues(holder, Object.fromEntries(new URLSearchParams(location.search)));

/** Only what differs from the defaults is written. Servers refuse a long URL, so a long text is left out. */
export function writeUrl(holder) {
  const query = new URLSearchParams();
  for (const input of controls(holder)) {
    const [value, usual] = input.type === "checkbox" ? [input.checked, false] : [input.value, input.defaultValue ?? input.options[0].value];
    if (value !== usual && encodeURIComponent(value).length <= MAX_URL_VALUE) query.set(input.name, value);
  }
  history.replaceState(null, "", query.size > 0 ? `?${query}` : location.pathname);
}
