// The key condition of a query, on a table or an index. Either part of a global index's key may have several
// attributes. In a search, the second one's parameters end in 2, and so on: partition, partition2, sort, sort2.

import { h } from "../lib/dom.js";
import { field, menu } from "../lib/fields.js";
import { scalarInput } from "../lib/value_inputs.js";
import { visible } from "../lib/values.js";

const OPERATORS = new Map([
  ["", "is anything"],
  ["=", "equals"],
  ["<", "is less than"],
  ["<=", "is at most"],
  [">", "is more than"],
  [">=", "is at least"],
  ["between", "is between"],
  ["begins_with", "begins with"],
]);

const numbered = (keys) => keys.map((key, place) => [key, place ? `${place + 1}` : ""]);
const keyLabel = (role, key) => [`${role} key `, h("code", {}, visible(key.name))];

function partitionLine(key, suffix, search) {
  const name = `partition${suffix}`;
  const input = scalarInput(key.type, search.get(name) ?? "", { id: name });
  return { element: field(keyLabel("Partition", key), input.element), read: () => [[name, input.read()]] };
}

function sortLine(key, suffix, search) {
  const id = `operator${suffix}`;
  const offered = [...OPERATORS].filter(([operator]) => operator !== "begins_with" || key.type !== "N");
  const select = menu({ id }, offered, search.get(id));
  const bounds = [["sort", "Sort key value"], ["upper", "Upper bound"]].map(([name, label]) =>
    ({ name: name + suffix, ...scalarInput(key.type, search.get(name + suffix) ?? "", { "aria-label": `${label} ${suffix}`.trim() }) }));
  const used = () => bounds.slice(0, { "": 0, between: 2 }[select.value] ?? 1);
  return {
    element: field(keyLabel("Sort", key), h("div", { class: "sort-condition" }, select, bounds.map((bound) => bound.element))),
    select,
    showBounds: () => bounds.forEach((bound) => (bound.element.hidden = !used().includes(bound))),
    read: () => (select.value ? [[id, select.value], ...used().map((bound) => [bound.name, bound.read()])] : []),
  };
}

/** Fields for the keys of `source`, filled from a search. `read()` gives their parameters back. */
export function keyConditionInput(source, search) {
  const partitions = numbered(source.partition).map((entry) => partitionLine(...entry, search));
  const sorts = numbered(source.sort).map((entry) => sortLine(...entry, search));
  const order = menu({ id: "order" }, [["", "Ascending"], ["descending", "Descending"]], search.get("order"));

  // A sort attribute can be asked about only if all those before it are fixed.
  function showSorts() {
    sorts.forEach((line, place) => {
      line.element.hidden = sorts.slice(0, place).some((earlier) => earlier.select.value !== "=");
      line.showBounds();
    });
  }

  showSorts();
  const column = (lines) => h("div", { class: "stack", onchange: showSorts }, lines.map((line) => line.element));
  return {
    elements: [column(partitions), ...(sorts.length ? [column(sorts), field("Order", order)] : [])],
    read: () => [
      ...[...partitions, ...sorts].filter((line) => !line.element.hidden).flatMap((line) => line.read()),
      ...(order.value ? [["order", order.value]] : []),
    ],
  };
}

/** The KeyConditionExpression of a search. Its placeholders are added to `names` and `values`. */
export function keyCondition(source, search, names, values) {
  function term(key, role, suffix, operator) {
    const name = `#_${role}${suffix}`;
    names[name] = key.name;
    const value = (parameter) => {
      values[`:_${parameter}${suffix}`] = { [key.type]: search.get(parameter + suffix) ?? "" };
      return `:_${parameter}${suffix}`;
    };
    if (operator === "between") return `${name} BETWEEN ${value(role)} AND ${value("upper")}`;
    return operator === "begins_with" ? `begins_with(${name}, ${value(role)})` : `${name} ${operator} ${value(role)}`;
  }

  const terms = numbered(source.partition).map(([key, suffix]) => term(key, "partition", suffix, "="));
  for (const [key, suffix] of numbered(source.sort)) {
    const operator = search.get(`operator${suffix}`);
    if (operator && OPERATORS.has(operator)) terms.push(term(key, "sort", suffix, operator));
  }
  return terms.join(" AND ");
}
