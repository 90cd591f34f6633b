// Every sandbox: making, copying, opening, saving, resetting and deleting them.

import { confirmDialog, showSecret } from "../lib/dialogs.js";
import { byId, h, pageData, show } from "../lib/dom.js";
import { textField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { badge, empty, toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest, restPages } from "../lib/rest.js";
import { sandboxId, switchTo } from "../lib/sandbox.js";
import { actionsColumn, dataTable } from "../lib/table.js";
import { moment } from "../lib/words.js";

const REFRESH_MS = 3000;
const username = pageData("username");
let sandboxes = [];
let pages = 1;

const nameOf = ({ id, name }) => name || `sandbox ${id}`;
const isCurrent = ({ id }) => String(id) === sandboxId;

const button = (action, label, sandbox, needs = sandbox.owner === username ? "operator" : "admin") => [" ", h("button", {
  type: "button", class: "button small", "data-action": action, "data-id": sandbox.id, "data-needs": needs, "aria-label": `${label} ${nameOf(sandbox)}`,
}, label)];

const COLUMNS = [
  { title: "Name", cell: (sandbox) => [h("strong", { class: "name" }, nameOf(sandbox)), isCurrent(sandbox) && [" ", badge("info", "In view")]] },
  { title: "Account", cell: ({ id }) => h("code", {}, String(id).padStart(12, "0")) },
  { title: "Owner", cell: ({ owner }) => owner },
  { title: "Last used", cell: ({ used_at: at }) => h("time", { datetime: at }, moment(at)) },
  actionsColumn((sandbox) => [
    h("button", { type: "button", class: "button small", "data-switch": sandbox.id, "data-to": "/tables/", "aria-label": `Open ${nameOf(sandbox)}` }, "Open"),
    button("copy", "Copy", sandbox, "operator"),
    button("save", "Save", sandbox),
    button("reset", "Reset", sandbox),
    button("remove", "Delete", sandbox),
  ]),
];

const refresh = poll(() => restPages("sandboxes/", {}, pages), ({ found, hasMore }) => {
  sandboxes = found;
  show("sandboxes", found.length > 0 ? dataTable(COLUMNS, found)
    : empty("sandbox", "No sandboxes yet", "Everything is in the default sandbox. Make one for each test run, and their tables never meet."));
  byId("more").hidden = !hasMore;
}, REFRESH_MS);

const quoted = (value) => `'${value.replaceAll("'", "'\\''")}'`;

async function make(title, body) {
  let made;
  const isDone = await confirmDialog({
    title,
    confirmLabel: "Create",
    body: textField("Name (optional)", "What it is for.", { name: "name", maxlength: 80 }),
    action: async (fields) => { made = await rest("POST", "sandboxes/", { ...Object.fromEntries(fields), ...body }); },
  });
  if (!isDone) return;
  const exports = Object.entries(made.env).map(([name, value]) => `export ${name}=${quoted(value)}`).join("\n");
  await showSecret(`Use ${nameOf(made)}`, "Copy these now. The token is not shown again.", exports, "Paste them into a shell, and its AWS clients use this sandbox.");
  // The side bar's menu is drawn by the server.
  location.reload();
}

const change = (sandbox, verb, label, body, done) => confirmDialog({
  title: `${label} ${nameOf(sandbox)}?`,
  body,
  confirmLabel: label,
  danger: verb === "reset",
  action: () => rest("POST", `sandboxes/${sandbox.id}/${verb}/`).then(() => toast(done)),
});

const ACTIONS = {
  create: () => make("New sandbox"),
  copy: (sandbox) => make(`Copy ${nameOf(sandbox)}`, { copy_of: sandbox.id }),
  save: (sandbox) => change(sandbox, "save", "Save", "A reset will then bring back what it holds now. This replaces its earlier save.", "Saved."),
  reset: (sandbox) => change(sandbox, "reset", "Reset", "It goes back to its save, or is emptied if it has none. Later changes are lost.", "It is reset."),
  async remove(sandbox) {
    const isDone = await confirmDialog({
      title: `Delete ${nameOf(sandbox)}?`,
      body: "Its tables, queues, backups and keys are deleted, and cannot be brought back.",
      confirmLabel: "Delete",
      danger: true,
      action: () => rest("DELETE", `sandboxes/${sandbox.id}/`),
    });
    if (isDone) switchTo(isCurrent(sandbox) ? 0 : sandboxId);
  },
  more: async () => pages++,
};

onAction("[data-action]", ({ dataset }) => ACTIONS[dataset.action](sandboxes.find(({ id }) => String(id) === dataset.id)).then(refresh));
