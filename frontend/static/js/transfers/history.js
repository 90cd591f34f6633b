// The list of recent imports and exports.

import { h, icon, patch } from "../lib/dom.js";
import { rest } from "../lib/rest.js";
import { FORMAT_NAMES, badge, bar, downloadLink, exact, hasEnded, isAtWork, poll, progressWords, stepButton } from "./parts.js";

const holder = document.getElementById("history");
const { table, kind } = holder.dataset;
const query = new URLSearchParams(Object.entries({ table, kind }).filter(([, value]) => value));

function outcome(transfer) {
  if (transfer.state === "running") return [bar(transfer.rows_done, transfer.rows_total), progressWords(transfer), h("p", { class: "hint" }, transfer.waiting)];
  const counts = transfer.kind === "export"
    ? transfer.state === "done" && `${exact(transfer.written)} exported`
    : hasEnded(transfer) && `${exact(transfer.written)} written, ${exact(transfer.refused)} refused`;
  const remarks = [transfer.error, ...(transfer.kind === "export" ? transfer.notes : [])];
  return [counts, remarks.filter(Boolean).map((remark) => h("p", { class: "hint" }, remark))];
}

function row(transfer) {
  const isImport = transfer.kind === "import";
  const page = `/tables/${transfer.table}/${transfer.kind}/`;
  // Those pages are closed to viewers.
  const link = (href, text) => (document.body.dataset.role === "viewer" ? text : h("a", { href }, text));
  return h("tr", { "data-key": transfer.id },
    h("th", { scope: "row" }, isImport ? link(`${page}?transfer=${transfer.id}`, transfer.filename) : transfer.filename),
    !table && h("td", {}, isImport ? "Into " : "From ", link(page, transfer.table)),
    h("td", {}, FORMAT_NAMES[transfer.format]),
    h("td", {}, badge(transfer)),
    h("td", { class: "outcome" }, outcome(transfer)),
    h("td", {}, new Date(transfer.created_at).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" })),
    h("td", { class: "end" },
      !isImport && transfer.state === "done" && downloadLink(transfer, "file", "Download", true),
      transfer.refused > 0 && downloadLink(transfer, "report", "Report", true),
      isAtWork(transfer) ? stepButton(transfer, "cancel", "Cancel", true) : stepButton(transfer, "delete", "Remove", true)));
}

function list(transfers) {
  if (!transfers.length) return h("div", { class: "empty" }, icon("transfer"), h("p", {}, `No ${kind || "import or export"} in the last 24 hours.`));
  const headings = ["File", !table && "Table", "Format", "State", "Result", "Begun", "Actions"].filter(Boolean);
  return h("table", { class: "data" },
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col", class: heading === "Actions" && "end" }, heading)))),
    h("tbody", {}, transfers.map(row)));
}

export const showHistory = () => poll(async (isLatest) => {
  try {
    const { results } = await rest("GET", `transfers/?${query}`);
    if (isLatest()) patch(holder, list(results));
    return results.some(isAtWork);
  } catch (error) {
    patch(holder, h("div", { class: "empty", role: "alert" }, icon("error"), h("p", {}, error.message)));
    return false;
  }
});
