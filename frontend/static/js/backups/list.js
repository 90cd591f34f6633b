// The backups of tables: taking, restoring and deleting them.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, pageData, show } from "../lib/dom.js";
import { field, menu, textField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { empty, notice, toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { dataTable } from "../lib/table.js";
import { figure, moment, size } from "../lib/words.js";
import { rest, restPages } from "../lib/rest.js";

const BUSY_REFRESH_MS = 1000;
const IDLE_REFRESH_MS = 10_000;
const MAX_NAME_LENGTH = 255;
const NAME_HINT = "3 to 255 letters, digits, _, . and -.";
const facts = pageData("facts");
let backups = [];
let pages = 1;

const tableLink = (name) => h("a", { href: `/tables/${name}/` }, name);
const isBusy = ({ status, restores }) => status === "CREATING" || restores.length > 0;

const bar = (label, value, max) => h("p", {}, label, h("progress", { value, max: max || 1, "aria-label": label }));

function state(backup) {
  if (backup.status === "CREATING") return bar("Copying", backup.ranges_done, backup.ranges);
  return [
    h("span", { class: "status ok" }, icon("ok"), "Available"),
    backup.expires_at && h("p", { class: "muted" }, `Until ${moment(backup.expires_at)}`),
    backup.restores.map(({ table, items_done: done }) => bar(`Restoring as ${table}`, done, backup.item_count)),
  ];
}

const waiting = (subject, obstacle) => obstacle !== "" && notice("warning", `${subject} is waiting. ${obstacle}`);

const obstacles = ({ name, obstacle, restores }) => [
  waiting(`Backup ${name}`, obstacle),
  restores.map((restore) => waiting(`The restore of ${restore.table}`, restore.obstacle)),
];

const button = (action, label, { id, name }, disabled) => h("button", {
  type: "button", class: "button small", disabled, "data-action": action, "data-id": id, "data-needs": "admin", "aria-label": `${label} ${name}`,
}, label);

const COLUMNS = [
  { title: "Name", cell: ({ name, arn }) => h("strong", { class: "name", title: arn }, name) },
  {
    title: "Table",
    cell: ({ table, mode }) => [
      h("span", { class: "name" }, facts.tables.includes(table) ? tableLink(table) : table),
      mode === "leaderless" && [" ", h("span", { class: "badge" }, "Leaderless")],
    ],
  },
  { title: "State", cell: state },
  { title: "Taken", cell: ({ created_at: at }) => h("time", { datetime: at }, moment(at)) },
  { title: "Items", class: "number", cell: (backup) => figure(backup.item_count) },
  { title: "Size", class: "number", cell: (backup) => size(backup.size_bytes) },
  {
    title: "Actions",
    class: "end",
    cell: (backup) => [
      button("restore", "Restore", backup, backup.status === "CREATING"), " ",
      button("remove", "Delete", backup, backup.restores.length > 0 || backup.type === "SYSTEM"),
    ],
  },
];

const nothing = () => empty("backup", facts.table ? "No backups of this table" : "No backups yet", facts.tables.length > 0
  ? "Take one before a migration, or before a drill that may lose writes."
  : ["There is no table to back up. ", h("a", { href: "/tables/" }, "Create one first.")]);

const refresh = poll(() => restPages("backups/", facts.table ? { table: facts.table } : {}, pages), ({ found, hasMore }) => {
  backups = found;
  show("backups", backups.length ? dataTable(COLUMNS, backups) : nothing());
  show("obstacles", backups.map(obstacles));
  byId("more").hidden = !hasMore;
}, () => (backups.some(isBusy) ? BUSY_REFRESH_MS : IDLE_REFRESH_MS));

const nameField = (label, name, value, member) => textField(label, NAME_HINT, { name, value, required: true, maxlength: MAX_NAME_LENGTH, "data-member": member });

const ACTIONS = {
  create: () => confirmDialog({
    title: "New backup",
    confirmLabel: "Back up",
    body: [
      field("Table", menu({ name: "table" }, facts.tables, facts.table)),
      nameField("Name of the backup", "name", `backup-${new Date().toISOString().slice(0, 10)}`, "backup_name"),
    ],
    action: (fields) => rest("POST", "backups/", Object.fromEntries(fields)),
  }),
  restore: ({ id, name, table }) => confirmDialog({
    title: `Restore ${name}`,
    confirmLabel: "Restore",
    body: [
      h("p", {}, "The new table gets the items, indexes and capacity. Its stream, time to live and tags must be set again."),
      nameField("Name of the new table", "table", facts.tables.includes(table) ? `${table}-restored` : table, "target_table_name"),
    ],
    async action(fields) {
      const { TableName: made, TableStatus: status } = await rest("POST", `backups/${id}/restore/`, Object.fromEntries(fields));
      facts.tables.push(made);
      toast(h("span", {}, status === "ACTIVE" ? "Restored as " : "Restoring as ", tableLink(made), "."));
    },
  }),
  remove: ({ id, name, table }) => confirmDialog({
    title: `Delete ${name}?`,
    body: `This backup of ${table} cannot be brought back.`,
    confirmLabel: "Delete",
    danger: true,
    action: () => rest("DELETE", `backups/${id}/`),
  }),
  more: async () => pages++,
};

onAction("[data-action]", ({ dataset }) => ACTIONS[dataset.action](backups.find(({ id }) => id === dataset.id)).then(refresh));
