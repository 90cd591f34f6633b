// The page of one bulk edit or undo: its preview, then its progress, then its report.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, show } from "../lib/dom.js";
import { numberField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { notice, stat } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest, restPages } from "../lib/rest.js";
import { unpack } from "../lib/values.js";
import { counted, exact } from "../lib/words.js";
import { examples, facts, omissions } from "./details.js";
import { VERBS, bar, isAtWork, openEdit, stateBadge } from "./parts.js";

const PATH = `bulk-edits/${byId("edit").dataset.id}/`;

let edit;
let pages = 1;
let keySchema;

const figure = (label, number, tone, note) => stat(label, exact(number), note, number > 0 && tone);
const startLabel = () => `${edit.kind === "undo" ? "Revert" : VERBS[edit.kind]} ${counted(edit.total, "item")}`;

function forecast() {
  const { preview, total } = edit;
  const inIndexes = Object.values(preview.index_write_units).reduce((sum, units) => sum + units, 0);
  const condition = edit.kind === "undo" ? "only if nobody has written it again" : "only if it still matches";
  return [
    h("dl", { class: "stats" },
      figure("To write", total, null, `of ${exact(edit.matched)} found`),
      figure("Write units", preview.write_units, null, inIndexes > 0 && `${exact(inIndexes)} for indexes`),
      preview.unchanged > 0 && figure("As wanted already", preview.unchanged),
      figure("To skip", edit.skipped, "warning"),
      figure("Would fail", edit.failed, "error")),
    total === 0
      ? notice("info", "There is nothing to write.")
      : notice("info", `Nothing is written yet. Only the items that were counted will be, each once and ${condition}.`,
        preview.is_replicated && " The table's other Regions pay for their copies besides."),
    total > 0 && !edit.has_history && notice("warning", "This cannot be undone, because the table has no point-in-time recovery."),
  ];
}

const progress = () => [
  !edit.ended_at && [bar(edit), h("p", { class: "muted" }, `${exact(edit.done)} of ${counted(edit.total, "item")}`)],
  edit.ended_at && edit.state !== "done" && notice("info", `It did not get to ${counted(edit.total - edit.done, "item")}. What it wrote stays.`),
  h("dl", { class: "stats" },
    figure("Written", edit.written), figure("Skipped", edit.skipped, "warning"), figure("Failed", edit.failed, "error"),
    figure("Write units", edit.write_units, null, `${exact(edit.preview.write_units)} in the preview`)),
];

function phase() {
  if (edit.started_at) return progress();
  if (edit.state === "ready") return forecast();
  if (edit.state === "previewing") return [bar(edit), h("p", { class: "muted" }, `${counted(edit.matched, "item")} found so far. Nothing is written yet.`)];
  return notice("info", "Nothing was written.");
}

const button = (id, tone, ...label) => h("button", { type: "button", id, class: ["button", tone], "data-key": id, "data-needs": "operator" }, label);

const buttons = () => [
  ["previewing", "ready", "running"].includes(edit.state) && button("cancel", null, "Cancel"),
  edit.state === "ready" && edit.total > 0 && button("start", edit.kind === "delete" ? "danger" : "primary", startLabel()),
  edit.ended_at && edit.written > 0 && edit.has_history && button("undo", null, icon("undo"), "Undo"),
  (edit.ended_at || edit.total === 0) && h("a", { class: "button", href: `/tables/${edit.table}/` }, "See the items"),
];

async function ask() {
  const found = await rest("GET", PATH);
  if (found.skipped + found.failed === 0) return [found, { found: [] }];
  if (found.has_history) keySchema ??= (await rest("GET", `tables/${found.table}/`)).KeySchema;
  return [found, await restPages(`${PATH}omitted/`, {}, pages)];
}

/** An item that was left out is mended from its timeline. */
function timelineUrl(key) {
  const parts = keySchema.map(({ AttributeName: name }, place) => [place ? "sort" : "partition", unpack(key[name])[1]]);
  return `/tables/${edit.table}/item/history/?${new URLSearchParams(parts)}`;
}

function draw([found, omitted]) {
  edit = found;
  const leftOut = omissions(edit, omitted, edit.has_history && timelineUrl);
  show("edit",
    h("section", { class: "card", "aria-label": "This bulk edit", "data-key": "summary" },
      h("header", { class: "card-header" }, h("h2", {}, `${VERBS[edit.kind]} in ${edit.table}`), h("div", { class: "actions", role: "status" }, stateBadge(edit))),
      h("div", { class: "card-body stack" }, facts(edit),
        Boolean(edit.error) && notice("error", edit.error), Boolean(edit.waiting) && notice("warning", edit.waiting), phase()),
      h("footer", { class: "card-footer" }, h("div", { class: "actions" }, buttons()))),
    edit.started_at ? [leftOut, examples(edit)] : [examples(edit), leftOut]);
}

const refresh = poll(ask, draw, () => !edit?.ended_at && (edit && isAtWork(edit) ? 400 : 5000));

onAction("#start", () => confirmDialog({
  title: `${startLabel()} of ${edit.table}?`,
  body: [
    h("p", {}, `That costs ${counted(edit.preview.write_units, "write unit")}. ${edit.has_history ? "It can be undone." : "It cannot be undone."}`),
    numberField("Items a second (optional)", "Without a limit it takes all the capacity that the table has, so other writers may be throttled.", { name: "items_per_second", required: false, min: 1, max: 1_000_000 }),
  ],
  confirmLabel: "Start",
  danger: edit.kind === "delete" || !edit.has_history,
  action: (values) => rest("POST", `${PATH}start/`, { items_per_second: Number(values.get("items_per_second")) || null }).finally(refresh),
}));
onAction("#cancel", () => rest("POST", `${PATH}cancel/`).finally(refresh));
onAction("#undo", async () => openEdit(await rest("POST", `${PATH}undo/`)));
onAction("#more", () => {
  pages += 1;
  return refresh();
});
