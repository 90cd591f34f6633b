// One import: its preview and options, then its progress, then its report.

import { h, icon } from "../lib/dom.js";
import { keys, searchUrl } from "../lib/current_table.js";
import { choice } from "../lib/fields.js";
import { notice, stat } from "../lib/parts.js";
import { dataTable, scroller } from "../lib/table.js";
import { attribute, attributeNames, showValue, visible } from "../lib/values.js";
import { counted, exact } from "../lib/words.js";
import { READ_FORMAT_NAMES, bar, downloadLink, hasEnded, progressWords, stateBadge, stepButton } from "./parts.js";
import { reading } from "./reading.js";

const MAX_COLUMNS = 60;
const CELL_CHARACTERS = 200;

function items({ preview }) {
  const names = [...new Set([...preview.columns.map(({ name }) => name), ...attributeNames(keys, preview.items)])].slice(0, MAX_COLUMNS);
  const cell = (value) => value && showValue(value, CELL_CHARACTERS);
  const column = (name) => ({ title: [keys.some((key) => key.name === name) && icon("key"), visible(name)], cell: (item) => cell(attribute(item, name)) });
  return scroller(dataTable(names.map(column), preview.items, { class: "items", key: () => null }), "First items");
}

const refusalTable = (refusals, total) => refusals.length > 0 && [
  h("h3", {}, total > refusals.length ? `The first ${refusals.length} of ${exact(total)} refused rows` : "Refused rows"),
  scroller(dataTable([{ title: "Line", class: "number" }, { title: "Cause", class: "cause" }], refusals.map(({ line, cause }) => [line, cause])), "Refused rows"),
];

function body(transfer, refusals) {
  const { state, preview } = transfer;
  if (state === "uploading") return [bar(transfer.sent_bytes, transfer.sent_bytes && transfer.size_bytes), h("p", { class: "muted" }, "Keep the page that is sending the file open.")];
  if (state === "checking") return [bar(), h("p", { class: "muted" }, "Reading the whole file. Nothing is written yet.")];
  if (state === "unreadable") return [notice("error", `${transfer.error} Nothing was written.`), reading(transfer)];
  const notes = transfer.notes.map((note) => notice("info", note));
  if (state === "ready") {
    const invalid = preview.invalid ? `${exact(preview.invalid)} ${preview.invalid === 1 ? "is" : "are"} not valid` : "all are valid";
    return [
      h("p", {}, `The file has ${counted(transfer.rows_total, "row")}, and ${invalid}.`),
      notes, preview.items.length > 0 && items(transfer), refusalTable(preview.refusals, preview.invalid), reading(transfer),
    ];
  }
  const tally = (label, number, tone) => stat(label, exact(number), null, number > 0 && tone);
  return [
    !hasEnded(transfer) && [bar(transfer.rows_done, transfer.rows_total), h("p", { class: "muted" }, progressWords(transfer))],
    Boolean(transfer.waiting) && notice("warning", transfer.waiting), Boolean(transfer.error) && notice("error", transfer.error),
    state !== "done" && hasEnded(transfer) && transfer.written > 0 && notice("info", "The items that were written stay in the table."),
    h("dl", { class: "stats" }, tally("Written", transfer.written), tally("Refused: the key exists", transfer.existing, "warning"),
      tally("Refused: not valid", transfer.refused - transfer.existing, "warning")),
    notes, refusalTable(refusals, transfer.refused),
  ];
}

function footer(transfer) {
  if (hasEnded(transfer)) {
    return h("div", { class: "actions" }, transfer.refused > 0 && downloadLink(transfer, "report", "Download the report"),
      h("a", { class: "button", href: searchUrl({}) }, "See the items"));
  }
  const valid = transfer.state === "ready" && transfer.rows_total - transfer.preview.invalid;
  return [
    valid > 0 && choice("Overwrite items that exist", { id: "overwrite", checked: transfer.overwrite }),
    h("div", { class: "actions" }, transfer.state !== "cancelling" && stepButton(transfer, "cancel", "Cancel"),
      valid > 0 && h("button", { type: "button", id: "start", class: "button primary", "data-key": "start" }, `Import ${counted(valid, "row")}`)),
  ];
}

// The key makes each phase start with fresh controls.
export const card = (transfer, refusals = []) =>
  h("section", { class: "card transfer", "aria-label": "This import", "data-key": `${transfer.id} ${transfer.state} ${JSON.stringify(transfer.options)}` },
    h("header", { class: "card-header" }, h("h2", {}, transfer.filename), h("span", { class: "muted" }, READ_FORMAT_NAMES[transfer.format]),
      h("div", { class: "actions", role: "status" }, stateBadge(transfer))),
    h("div", { class: "card-body stack" }, body(transfer, refusals)),
    h("footer", { class: "card-footer" }, footer(transfer)));
