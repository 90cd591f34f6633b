// The list of bulk edits.

import { h, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { empty } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { restPages } from "../lib/rest.js";
import { dataTable, scroller } from "../lib/table.js";
import { counted, exact, moment } from "../lib/words.js";
import { VERBS, bar, isAtWork, stateBadge, tableLink } from "./parts.js";

function result(edit) {
  if (edit.state === "running") return [bar(edit), `${exact(edit.done)} of ${exact(edit.total)}`];
  if (!edit.started_at) return edit.state === "ready" && `${counted(edit.total, "item")} to write`;
  return ["written", "skipped", "failed"].filter((name) => name === "written" || edit[name]).map((name) => `${exact(edit[name])} ${name}`).join(", ");
}

const COLUMNS = [
  { title: "Bulk edit", cell: ({ id, kind }) => h("a", { href: `/bulk-edits/${id}/` }, `${VERBS[kind]} ${id}`) },
  { title: "Table", cell: ({ table }) => tableLink(table) },
  { title: "State", cell: stateBadge },
  { title: "Result", cell: result },
  { title: "By", cell: ({ user }) => user },
  { title: "Begun", cell: (edit) => moment(edit.started_at ?? edit.created_at) },
];

let edits = [];
let pages = 1;

function draw({ found, hasMore }) {
  edits = found;
  if (edits.length === 0) {
    return show("edits", empty("edit", "No bulk edit yet", "Search a table's items, and choose Update or Delete above the results.", h("a", { class: "button", href: "/tables/" }, "Tables")));
  }
  return show("edits", scroller(dataTable(COLUMNS, edits), "All bulk edits"),
    hasMore && h("footer", { class: "card-footer" }, h("button", { type: "button", id: "more", class: "button" }, "Show more")));
}

const refresh = poll(() => restPages("bulk-edits/", {}, pages), draw, () => (edits.some(isAtWork) ? 1000 : 5000));

onAction("#more", () => {
  pages += 1;
  return refresh();
});
