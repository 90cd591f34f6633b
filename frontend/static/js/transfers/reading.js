// "How the file is read": an import's options. Those for rare doubts appear once the file has raised them.

import { h } from "../lib/dom.js";
import { field, menu } from "../lib/fields.js";
import { DECIMAL_MARKS, encodingField } from "../lib/reading.js";
import { TYPE_NAMES, visible } from "../lib/values.js";

const MAX_COLUMNS = 60;
const COLUMN_TYPES = [["", "Detect"], ...TYPE_NAMES, ["JSON", "Plain JSON"], ["DYNAMODB", "DynamoDB JSON"]];
const DELIMITERS = [["", "Detect"], [",", "Comma"], [";", "Semicolon"], ["\t", "Tab"], ["|", "Bar"]];
const HAS_GUESSED_TYPES = new Set(["csv", "excel"]);
const RARE = [
  ["extra_rows", "Extra rows", [["keep", "Keep as items"], ["skip", "Skip"]]],
  ["apostrophes", "Apostrophes", [["keep", "Keep"], ["remove", "Remove"]]],
  ["skip_unnamed", "Unnamed columns", [["true", "Skip"]]],
];

function select(attributes, choices, chosen) {
  const current = String(chosen || "");
  const all = choices.some(([value]) => value === current) ? choices : [...choices, [current, current]];
  return menu(attributes, all, current);
}

/** [name, type] of each column whose type can be chosen. An unreadable file has those that were asked about. */
function columnsOf({ format, options, preview, question }) {
  if (preview) return HAS_GUESSED_TYPES.has(format) ? preview.columns.slice(0, MAX_COLUMNS).map(({ name, type }) => [name, type]) : [];
  return [...new Map([...(question?.column ? [[question.column, ""]] : []), ...Object.entries(options.types ?? {})])];
}

export function reading(transfer) {
  const { state, format, options, question } = transfer;
  const isUnknown = state === "unreadable";
  const isCsv = format.endsWith("csv");
  const isWorkbook = format === "excel";
  const asked = (isAsked) => isUnknown && isAsked && { "aria-invalid": true };
  const named = (name) => ({ name, ...asked(question?.option === name) });
  return h("details", { open: isUnknown || HAS_GUESSED_TYPES.has(format) }, h("summary", {}, "How the file is read"),
    h("form", { id: "reading", class: "reading" },
      !isWorkbook && encodingField({ ...named("encoding"), value: options.encoding }),
      (isUnknown || isCsv || isWorkbook) && [
        field("Header line", h("input", { ...named("header_line"), inputmode: "numeric", value: options.header_line, placeholder: "Detect" })),
        !isWorkbook && field("Delimiter", select(named("delimiter"), DELIMITERS, options.delimiter)),
        field("Decimal mark", select(named("decimal"), DECIMAL_MARKS, options.decimal)),
      ],
      (isUnknown || !(isCsv || format === "ion")) && field(isWorkbook ? "Sheet" : "List or sheet to take", h("input", { ...named("source"), value: options.source, placeholder: "Detect" })),
      RARE.filter(([name]) => options[name] || question?.option === name)
        .map(([name, label, choices]) => field(label, select(named(name), [["", "Ask"], ...choices], options[name]))),
      columnsOf(transfer).map(([name, type]) => field(h("span", { class: "truncate" }, "Type of ", h("code", {}, visible(name))),
        select({ "data-column": name, ...asked(question?.column === name) }, COLUMN_TYPES, type)))));
}
