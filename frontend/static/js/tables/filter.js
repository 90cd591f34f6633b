// The filter of the search form: its expression, the builder's lines, and a field for each other placeholder.

import { byId, h, icon } from "../lib/dom.js";
import { menu } from "../lib/fields.js";
import { blank, textInput, valueInput } from "../lib/value_inputs.js";
import { SET_TYPES, unpack } from "../lib/values.js";
import { COMPARISONS, conditionText, placeholdersIn, readFilter, writeFilter } from "./conditions.js";

const [expression, adder] = ["filter", "add-condition"].map(byId);
const BUILT = /^[#:]f(\d+)b?$/;

// Inputs outlive their placeholder, so that retyping the expression loses nothing.
let inputs = new Map();
const seenTypes = new Map();

/** Text never equals a number, so a value that is still blank takes the type that its attribute was seen with. */
function suggestType(placeholder, name) {
  const type = seenTypes.get(name);
  for (const input of ["", "b"].map((end) => inputs.get(`:${placeholder.slice(1)}${end}`))) {
    if (!type || !input || !["", true].includes(unpack(input.read())[1]) || input.type.value === type) continue;
    input.type.value = type;
    input.type.dispatchEvent(new Event("change"));
  }
}

function makeInput(placeholder, meaning) {
  if (placeholder.startsWith(":")) {
    const sibling = BUILT.test(placeholder) && inputs.get(placeholder.slice(0, -1));
    return valueInput(meaning ?? blank(sibling ? sibling.type.value : "S"), placeholder);
  }
  const isBuilt = BUILT.test(placeholder);
  const oninput = ({ target }) => isBuilt && suggestType(placeholder, target.value);
  return textInput(meaning ?? (isBuilt ? "" : placeholder.slice(1)),
    { "aria-label": `Attribute for ${placeholder}`, placeholder: "Attribute", list: "attribute-names", required: true, oninput });
}

function inputOf(placeholder) {
  if (!inputs.has(placeholder)) inputs.set(placeholder, makeInput(placeholder));
  return inputs.get(placeholder);
}

function placeholderLine(placeholder) {
  const { element, type, content, nested } = inputOf(placeholder);
  return h("div", { class: "member" }, h("span", { class: "mono" }, placeholder), element ?? [type, content, nested]);
}

function rewrite(filter, focusedId) {
  expression.value = writeFilter(filter);
  showLines();
  byId(focusedId)?.focus();
}

function conditionLine(filter, condition, place) {
  const { conditions, joiner, typed } = filter;
  const [name, ...values] = placeholdersIn(conditionText(condition));
  const id = `comparison-${condition.number}`;
  const compare = ({ target }) => rewrite({ ...filter, conditions: conditions.with(place, { ...condition, comparison: target.value }) }, id);
  const join = ({ target }) => rewrite({ ...filter, joiner: target.value }, "joiner");
  const remove = () => rewrite({ ...filter, conditions: conditions.toSpliced(place, 1) }, adder.id);
  // The expression holds these choices, and has a draft of its own.
  const choose = (attributes, ...options) => menu({ ...attributes, "data-no-draft": true }, ...options);
  const operand = ({ type, content, nested }) => h("div", { class: "member operand" }, type, content, nested);
  return h("div", { class: "condition", role: "group", "aria-label": `Condition ${place + 1}` },
    place === 1
      ? choose({ id: "joiner", class: "joiner", "aria-label": "Join the conditions with", onchange: join }, [["AND", "and"], ["OR", "or"]], joiner)
      : h("span", { class: "joiner" }, place ? joiner.toLowerCase() : typed ? "And where" : "Where"),
    inputOf(name).element,
    choose({ id, class: "comparison-choice", "aria-label": `Comparison of ${name}`, onchange: compare }, COMPARISONS.keys(), condition.comparison),
    h("div", { class: "operands" }, values.map(inputOf).map(operand)),
    h("button", { type: "button", class: "button quiet icon-only", "aria-label": `Remove condition ${place + 1}`, title: "Remove", onclick: remove }, icon("close")));
}

function showLines() {
  const filter = readFilter(expression.value);
  byId("placeholders").replaceChildren(...placeholdersIn(filter.typed).map(placeholderLine));
  byId("conditions").replaceChildren(...filter.conditions.map((condition, place) => conditionLine(filter, condition, place)));
}

function addCondition() {
  const filter = readFilter(expression.value);
  const taken = new Set([...inputs.keys()].map((placeholder) => BUILT.exec(placeholder)?.[1]));
  let number = 1;
  while (taken.has(`${number}`)) number++;
  rewrite({ ...filter, conditions: [...filter.conditions, { number, comparison: "equals" }] });
  inputOf(`#f${number}`).control.focus();
}

/** `meanings` are [placeholder, name or value] pairs. */
export function showFilter(text, meanings = []) {
  expression.value = text;
  inputs = new Map();
  for (const [placeholder, meaning] of meanings) inputs.set(placeholder, makeInput(placeholder, meaning));
  showLines();
}

/** The filter's parameters of a search. */
export function filterParameters() {
  const parameters = expression.value.trim() ? [["filter", expression.value]] : [];
  for (const [name, sign] of [["names", "#"], ["values", ":"]]) {
    const used = placeholdersIn(expression.value).filter((placeholder) => placeholder.startsWith(sign));
    if (used.length) parameters.push([name, JSON.stringify(Object.fromEntries(used.map((placeholder) => [placeholder, inputOf(placeholder).read()])))]);
  }
  return parameters;
}

/** Offer the attributes of these items too. A set is searched for a member. */
export function suggestAttributes(items) {
  for (const [name, value] of items.flatMap(Object.entries)) {
    const [type] = unpack(value);
    if (type !== "NULL") seenTypes.set(name, SET_TYPES.has(type) ? type[0] : ["L", "M"].includes(type) ? "S" : type);
  }
  const typable = [...seenTypes.keys()].filter((name) => !/\p{Cc}/u.test(name));
  byId("attribute-names").replaceChildren(...typable.sort().slice(0, 500).map((name) => h("option", { value: name })));
}

expression.addEventListener("input", showLines);
adder.addEventListener("click", addCondition);
