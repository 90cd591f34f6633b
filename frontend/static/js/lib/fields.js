// Labelled controls. Name a control after the member of the request that it fills, or list such members in
// `data-member`, and a refusal is shown beside it.

import { h } from "./dom.js";
import { NUMBER_FIELD } from "./number_fields.js";

let made = 0;

/** `content` is a control, or an element that holds one. */
export function field(label, content, hint, attributes) {
  const control = content.querySelector("input, select, textarea") ?? content;
  control.id ||= `field-${control.name || ++made}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div", { class: "field", ...attributes },
    h("label", { for: control.id }, label), content, hint && h("p", { id: `${control.id}-hint`, class: "hint" }, hint));
}

export const textField = (label, hint, attributes) => field(label, h("input", { autocomplete: "off", spellcheck: "false", ...attributes }), hint);

export const numberField = (label, hint, attributes) => textField(label, hint, { ...NUMBER_FIELD, required: true, ...attributes });

/** Each option is [value, words], or a value that is its own words. */
export const menu = (attributes, options, chosen) => h("select", attributes, [...options].map((option) => {
  const [value, words] = Array.isArray(option) ? option : [option, option];
  return h("option", { value, selected: value === chosen }, words);
}));

/** A checkbox, unless the attributes give another type. */
export const choice = (words, attributes) => h("label", { class: "choice" }, h("input", { type: "checkbox", ...attributes }), words);
