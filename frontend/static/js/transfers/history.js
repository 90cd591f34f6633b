// The list of recent imports and exports.

import { h, patch } from "../lib/dom.js";
import { may } from "../lib/roles.js";
import { empty } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { actionsColumn, dataTable } from "../lib/table.js";
import { exact, moment } from "../lib/words.js";
import { READ_FORMAT_NAMES, bar, downloadLink, hasEnded, isAtWork, progressWords, stateBadge, stepButton, watch } from "./parts.js";

const holder = document.getElementById("history");
const { table, kind } = holder.dataset;
const query = new URLSearchParams(Object.entries({ table, kind }).filter(([, value]) => value));

function outcome(transfer) {
  if (transfer.state === "running") return [bar(transfer.rows_done, transfer.rows_total), progressWords(transfer), h("p", { class: "hint" }, transfer.waiting)];
  const counts = transfer.kind === "export"
    ? transfer.state === "done" && `${exact(transfer.written)} exported`
    : hasEnded(transfer) && `${exact(transfer.written)} written, ${exact(transfer.refused)} refused`;
  const remarks = [transfer.as_of && `As of ${moment(transfer.as_of)}`, transfer.error, ...(transfer.kind === "export" ? transfer.notes : [])];
  return [counts, remarks.filter(Boolean).map((remark) => h("p", { class: "hint" }, remark))];
}

// Those pages are closed to viewers.
const link = (transfer, text, search = "") =>
  (may("operator") ? h("a", { href: `/tables/${transfer.table}/${transfer.kind}/${search}` }, text) : text);

const COLUMNS = [
  { title: "File", cell: (transfer) => (transfer.kind === "import" ? link(transfer, transfer.filename, `?transfer=${transfer.id}`) : transfer.filename) },
  !table && { title: "Table", cell: (transfer) => [transfer.kind === "import" ? "Into " : "From ", link(transfer, transfer.table)] },
  { title: "Format", cell: (transfer) => READ_FORMAT_NAMES[transfer.format] },
  { title: "State", cell: stateBadge },
  { title: "Result", class: "outcome", cell: outcome },
  { title: "Begun", cell: (transfer) => moment(transfer.created_at) },
  actionsColumn((transfer) => [
    transfer.kind === "export" && transfer.state === "done" && downloadLink(transfer, "file", "Download", true),
    transfer.refused > 0 && downloadLink(transfer, "report", "Report", true),
    isAtWork(transfer) ? stepButton(transfer, "cancel", "Cancel", true) : stepButton(transfer, "delete", "Remove", true),
  ]),
];

let transfers = [];

export const showHistory = () => watch(() => rest("GET", `transfers/?${query}`), ({ results }) => {
  transfers = results;
  patch(holder, transfers.length > 0 ? dataTable(COLUMNS, transfers) : empty("transfer", null, `No ${kind || "import or export"} in the last 24 hours.`));
}, () => transfers.some(isAtWork), (error) => error && patch(holder, empty("error", null, error.message)));
