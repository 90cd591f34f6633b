// Access patterns: a line for each, and for the open one its form, request, result and units.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon } from "../lib/dom.js";
import { field } from "../lib/fields.js";
import { empty, notice } from "../lib/parts.js";
import { count, figure, usd } from "../lib/words.js";
import { about, analysis } from "./analysis.js";
import { append, boundField, button, pressable, remover, text } from "./controls.js";
import { findings, findingsBadge } from "./findings.js";
import { resultGrid } from "./grids.js";
import { keyNames, newPattern, tablePlaceOf } from "./model.js";
import { unitsOf } from "./parts.js";
import { withValue } from "./paths.js";
import { isPaged, isRead, patternForm } from "./pattern_form.js";
import { patternsFrom } from "./planning.js";
import { design, set } from "./store.js";
import { open, view } from "./view.js";

const MAX_PATTERNS = 200;
const EXAMPLE_LIST = "Get a customer, 200/s\nList a customer's orders, 50/s\nPlace an order, 600 a minute\nMark an order as shipped";

function pasteList() {
  function add(form) {
    const added = patternsFrom(form.get("list"));
    const first = design.patterns.length;
    if (first + added.length > MAX_PATTERNS) throw new Error(`A design holds up to ${MAX_PATTERNS} patterns.`);
    set(["patterns"], [...design.patterns, ...added]);
    open({ pattern: first });
  }

  return confirmDialog({
    title: "Paste your access patterns",
    body: field("One on each line", h("textarea", { id: "pattern-list", name: "list", rows: 9, required: true, placeholder: EXAMPLE_LIST }),
      "The first word suggests the operation, and a rate may follow. Lists start at 10 items a call, and rates at 1 a second. You can change it all."),
    confirmLabel: "Add patterns",
    action: add,
  });
}

/** JSON in which whatever fits a line stays on one. */
function compact(json, indent = "") {
  const line = JSON.stringify(json);
  if (line.length <= 56 || typeof json !== "object") return line;
  const inner = `${indent}  `;
  const isList = Array.isArray(json);
  const lines = Object.entries(json).map(([name, value]) => `${inner}${isList ? "" : `${JSON.stringify(name)}: `}${compact(value, inner)}`);
  return `${isList ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${isList ? "]" : "}"}`;
}

function parameterFields(path, used) {
  const parameter = ([name, value]) => {
    const at = [...path, "parameters", name];
    return boundField(`Try with ${name}`, text(at, { placeholder: value, write: (before, typed) => withValue(before, at, typed || undefined) }));
  };
  return h("div", { class: "fields", "data-key": "parameters" }, Object.entries(used).map(parameter));
}

function resultOf(pattern, result) {
  const table = design.tables[tablePlaceOf(design, pattern)];
  const index = isPaged(pattern) ? table?.indexes.find((each) => each.name === pattern.index) : undefined;
  const summary = isRead(pattern) ? `${figure(result.count)} returned of ${figure(result.scanned)} read` : `${count(result.count, "item")} written`;
  return h("div", { class: "stack", "data-key": "result" },
    h("h3", {}, "On the samples ", h("span", { class: "muted aside" }, `${summary} · ${count(result.units, "unit")}`)),
    result.items.length > 0 && table ? h("div", { class: "card" }, resultGrid(result.items, keyNames(table, index)))
      : h("p", { class: "muted" }, table?.samples.length ? "No sample matches." : "Add sample items to see what it finds."));
}

function outcome(path, pattern, found) {
  const isSaid = about("problems", path).some((problem) => problem.message.includes(found?.error));
  return h("div", { class: "stack outcome" },
    findings(path),
    found?.error && !isSaid && notice("warning", found.error),
    found?.by_source.length > 0 && h("div", { class: "stack", "data-key": "units" },
      h("h3", {}, "Units a call ", h("span", { class: "muted aside" }, "at the declared sizes")),
      h("div", { class: "row" }, found.by_source.map((source) => h("span", { class: "badge info" }, `${source.index ?? "Table"}: ${unitsOf(source)}`)))),
    // What was typed stays, even while it makes the request fail.
    parameterFields(path, Object.fromEntries(Object.entries({ ...pattern.parameters, ...found?.parameters }).sort())),
    found?.result && resultOf(pattern, found.result),
    found?.request && h("div", { class: "stack", "data-key": "request" },
      h("h3", {}, `${found.operation} request`),
      h("div", { class: "code" }, h("pre", { id: "request", tabindex: 0 }, compact(found.request)),
        h("button", { type: "button", class: "button small", "data-copy": "request", "aria-label": "Copy the request" }, icon("copy"), "Copy"))));
}

function patternCard(pattern, position) {
  const path = ["patterns", position];
  const isOpen = view.pattern === position;
  const found = analysis?.patterns[position];
  const monthly = analysis?.estimate.patterns.find((each) => each.position === position)?.monthly_usd;
  return h("section", { class: ["card", isOpen && "opened"], "aria-label": `Pattern ${pattern.name}` },
    h("header", { class: "fold" },
      pressable(path, () => open({ pattern: isOpen ? -1 : position }), { class: "pattern-line", "aria-expanded": isOpen },
        icon("next"),
        h("span", { class: "named" }, h("strong", { class: "truncate" }, pattern.name || "Unnamed"), findingsBadge(path)),
        h("span", { class: "muted truncate" }, pattern.operation, isPaged(pattern) && pattern.index && ` on ${pattern.index}`),
        h("span", { class: "figure" }, `${pattern.rate.toLocaleString("en", { maximumSignificantDigits: 4 })}/s`),
        h("span", { class: "figure" }, found ? unitsOf(found) : "–"),
        h("span", { class: "figure", title: "A month, on demand" }, usd(monthly))),
      remover(path, `the pattern ${pattern.name}`, { symbol: "trash" })),
    isOpen && h("div", { class: "card-body workbench" }, patternForm(path, pattern), outcome(path, pattern, found)));
}

export function patternsPanel() {
  const adders = (kind) => [
    button("patterns", "Paste a list", pasteList, { class: kind }),
    button("patterns", "Add pattern", () => append(["patterns"], newPattern(), (pattern) => open({ pattern })), { symbol: "plus" }),
  ];
  if (!design.patterns.length) {
    return h("section", { class: "card" }, empty("search", "What will your application ask?",
      "In DynamoDB the questions decide the keys. List each read and write in your own words, such as “List a customer's orders, 50/s”.", adders("primary")));
  }
  return h("div", { class: "stack tight" }, design.patterns.map(patternCard), h("div", { class: "row" }, adders()));
}
