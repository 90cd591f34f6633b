// Every sandbox: making, copying, opening, saving, resetting and deleting them, and their stale reads.

import { confirmDialog, showSecret } from "../lib/dialogs.js";
import { byId, h, pageData, show } from "../lib/dom.js";
import { now } from "../lib/feed.js";
import { choice, numberField, textField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { badge, empty, toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest, restPages } from "../lib/rest.js";
import { sandboxId, switchTo } from "../lib/sandbox.js";
import { actionsColumn, dataTable } from "../lib/table.js";
import { duration, exact, moment } from "../lib/words.js";

const REFRESH_MS = 3000;
const STALE_MS = { usual: 1000, most: 60_000 };
const username = pageData("username");
let sandboxes = [];
let pages = 1;

const nameOf = ({ id, name }) => name || `sandbox ${id}`;
const isCurrent = ({ id }) => String(id) === sandboxId;

const button = (action, label, sandbox, { name = `${label} ${nameOf(sandbox)}`, isForAnyOperator = false } = {}) => [" ", h("button", {
  type: "button",
  class: "button small",
  "data-action": action,
  "data-id": sandbox.id,
  "data-needs": isForAnyOperator || sandbox.owner === username ? "operator" : "admin",
  "aria-label": name,
}, label)];

const secondsSince = (at) => now() - Date.parse(at) / 1000;
const ago = (at) => h("time", { datetime: at, title: moment(at) }, `${duration(secondsSince(at))} ago`);

const reads = (sandbox) => [
  sandbox.stale_ms ? badge("warning", `${exact(sandbox.stale_ms / 1000)} s stale`) : "Current",
  button("stale", "Change", sandbox, { name: `Change the reads of ${nameOf(sandbox)}` }),
];

const COLUMNS = [
  { title: "Name", cell: (sandbox) => [h("strong", { class: "name" }, nameOf(sandbox)), isCurrent(sandbox) && [" ", badge("info", "In view")]] },
  { title: "ID", class: "number", cell: ({ id }) => String(id) },
  { title: "Owner", cell: ({ owner }) => owner },
  { title: "Saved", class: "brief", cell: ({ saved_at: at }) => (at ? ago(at) : h("span", { class: "muted" }, "Never")) },
  { title: "Expires in", class: "brief", cell: ({ used_at: at, idle_s: idleS }) => h("span", { title: `Last used ${moment(at)}` }, duration(idleS - secondsSince(at))) },
  { title: "Reads", class: "number", cell: reads },
  actionsColumn((sandbox) => [
    h("button", { type: "button", class: "button small", "data-switch": sandbox.id, "data-to": "/tables/", "aria-label": `Open ${nameOf(sandbox)}` }, "Open"),
    button("copy", "Copy", sandbox, { isForAnyOperator: true }),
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

const resetWarning = ({ saved_at: at }) =>
  (at ? `It goes back to its save of ${moment(at)}. Later changes are lost.` : "It has no save, so all its tables, queues and backups are deleted.");

function changeReads(sandbox) {
  const age = numberField("Age in milliseconds", "Consistent reads, and the console, still see the present.", {
    name: "stale_ms", min: 1, max: STALE_MS.most, value: sandbox.stale_ms || STALE_MS.usual, disabled: !sandbox.stale_ms,
  });
  const onchange = ({ target }) => { age.querySelector("input").disabled = !target.checked; };
  return confirmDialog({
    title: `Reads of ${nameOf(sandbox)}`,
    subject: sandbox.id,
    confirmLabel: "Apply",
    body: [choice("Make eventually consistent reads stale", { name: "is_stale", checked: sandbox.stale_ms > 0, onchange }), age],
    action: (fields) => rest("PATCH", `sandboxes/${sandbox.id}/`, { stale_ms: fields.has("is_stale") ? fields.get("stale_ms") : 0 }),
  });
}

const ACTIONS = {
  stale: changeReads,
  create: () => make("New sandbox"),
  copy: (sandbox) => make(`Copy ${nameOf(sandbox)}`, { copy_of: sandbox.id }),
  save: (sandbox) => change(sandbox, "save", "Save", `A reset will then bring back what it holds now.${sandbox.saved_at ? " This replaces its earlier save." : ""}`, "Saved."),
  reset: (sandbox) => change(sandbox, "reset", "Reset", resetWarning(sandbox), "It is reset."),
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
