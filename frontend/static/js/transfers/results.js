// Exporting a search's results from the Items tab, and the bar there that follows the export.

import { call, tableName } from "../lib/current_table.js";
import { confirmDialog } from "../lib/dialogs.js";
import { byId, delegate, h, icon, patch } from "../lib/dom.js";
import { choice, field, menu } from "../lib/fields.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { counted } from "../lib/words.js";
import { FORMAT_NAMES, downloadLink, isAtWork, stateBadge, stepButton } from "./parts.js";

const PAUSE_MS = 500;
const holder = byId("exported");

let followed;

function draw(problem) {
  holder.hidden = !followed;
  if (!followed) return;
  const isDone = followed.state === "done";
  patch(holder,
    stateBadge(followed),
    h("p", { class: "words" }, h("a", { href: `/tables/${tableName}/export/` }, followed.filename), " · ",
      problem?.message ?? (followed.error || `${counted(followed.rows_done, "item")}${isAtWork(followed) ? " so far" : ""}. ${followed.waiting || followed.notes.join(" ")}`)),
    isDone && downloadLink(followed, "file", "Download", true),
    isAtWork(followed)
      ? stepButton(followed, "cancel", "Cancel", true)
      : h("button", { type: "button", id: "dismiss-export", class: "button quiet small icon-only", "aria-label": "Dismiss the export", title: "Dismiss" }, icon("close")));
}

const follow = poll(() => followed && rest("GET", `transfers/${followed.id}/`), (transfer) => {
  followed &&= transfer;
}, () => followed && isAtWork(followed) && PAUSE_MS, draw);

/** A whole table needs no search, and is then exported at one moment and without using capacity. */
const isWholeTable = ({ operation, request }) => operation === "Scan" && !request.IndexName && !request.FilterExpression;

export function exportResults(target) {
  const { operation, request, asOf } = target;
  const isPartial = request.IndexName && !request.Select;
  return confirmDialog({
    title: "Export these results",
    body: [
      h("p", {}, isWholeTable(target)
        ? "The file will hold every item of the table. That uses no capacity."
        : `The file will hold what this ${operation.toLowerCase()} finds on all of its pages${isPartial ? ", with the attributes that the index holds" : ""}. Reading them uses the table's capacity.`),
      field("Format", menu({ name: "format" }, Object.entries(FORMAT_NAMES)), "CSV, JSON and JSON Lines do not record every type. The others do."),
      choice("Compress with gzip", { name: "gzip" }),
    ],
    confirmLabel: "Start export",
    async action(values) {
      followed = await call("exports", { format: values.get("format"), gzip: values.has("gzip"), as_of: asOf, ...(!isWholeTable(target) && { [operation]: request }) });
      follow();
    },
  });
}

delegate("click", "#dismiss-export", () => {
  followed = undefined;
  draw();
});
