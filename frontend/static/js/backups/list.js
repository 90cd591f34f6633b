// The backups of tables: taking, restoring and deleting them.

import { field, tableHead, tableRow } from "../cluster/parts.js";
import { confirmDialog, toast } from "../lib/dialogs.js";
import { delegate, h, icon, pageData, patch } from "../lib/dom.js";
import { figure } from "../lib/words.js";
import { rest } from "../lib/rest.js";

const BUSY_REFRESH_MS = 1000;
const IDLE_REFRESH_MS = 10_000;
const MAX_NAME_LENGTH = 255;
const NAME_HINT = "3 to 255 letters, digits, _, . and -.";
const SIZE_UNITS = ["bytes", "KB", "MB", "GB", "TB"];
const facts = pageData("facts");
const byId = (id) => document.getElementById(id);
let backups = [];
let pages = 1;
let turn = 0;
let timer;

const tableLink = (name) => h("a", { href: `/tables/${name}/` }, name);
const isBusy = ({ status, restores }) => status === "CREATING" || restores.length > 0;
const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${figure(bytes / 1024 ** power)} ${SIZE_UNITS[power]}`;
}

const bar = (label, value, max) => h("p", {}, label, h("progress", { value, max: max || 1, "aria-label": label }));

function state(backup) {
  if (backup.status === "CREATING") return bar("Copying", backup.ranges_done, backup.ranges);
  return [
    h("span", { class: "status ok" }, icon("ok"), "Available"),
    backup.restores.map(({ table, items_done: done }) => bar(`Restoring as ${table}`, done, backup.item_count)),
  ];
}

const waiting = (subject, obstacle) => obstacle !== "" && h("p", { class: "notice warning" }, icon("warning"), `${subject} is waiting. ${obstacle}`);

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
      button("remove", "Delete", backup, backup.restores.length > 0),
    ],
  },
];

const list = () => h("table", { class: "data" }, tableHead(COLUMNS),
  h("tbody", {}, backups.map((backup) => tableRow(COLUMNS, backup, { "data-key": backup.id }))));

const empty = () => h("div", { class: "empty" }, icon("backup"),
  h("h2", {}, facts.table ? "No backups of this table" : "No backups yet"),
  facts.tables.length > 0
    ? h("p", {}, "Take one before a migration, or before a drill that may lose writes.")
    : h("p", {}, "There is no table to back up. ", h("a", { href: "/tables/" }, "Create one first.")));

async function newest() {
  const found = [];
  let hasMore = true;
  for (let page = 1; hasMore && page <= pages; page++) {
    const { results, next } = await rest("GET", `backups/?${new URLSearchParams({ page, ...(facts.table && { table: facts.table }) })}`);
    found.push(...results);
    hasMore = Boolean(next);
  }
  return { found, hasMore };
}

async function refresh() {
  const mine = ++turn;
  clearTimeout(timer);
  try {
    const { found, hasMore } = await newest();
    if (mine !== turn) return;
    backups = found;
    patch(byId("backups"), backups.length ? list() : empty());
    patch(byId("obstacles"), backups.map(obstacles));
    byId("more").hidden = !hasMore;
    patch(byId("problem"));
  } catch (error) {
    if (mine !== turn) return;
    patch(byId("problem"), error.message);
  }
  if (!document.hidden) timer = setTimeout(refresh, backups.some(isBusy) ? BUSY_REFRESH_MS : IDLE_REFRESH_MS);
}

const nameField = (label, name, value) => field(label, NAME_HINT, { name, value, required: true, maxlength: MAX_NAME_LENGTH, autocomplete: "off" });

const ACTIONS = {
  create: () => confirmDialog({
    title: "New backup",
    confirmLabel: "Back up",
    body: [
      h("div", { class: "field" },
        h("label", { for: "dialog-table" }, "Table"),
        h("select", { id: "dialog-table", name: "table" }, facts.tables.map((name) => h("option", { selected: name === facts.table }, name)))),
      nameField("Name of the backup", "name", `backup-${new Date().toISOString().slice(0, 10)}`),
    ],
    action: (fields) => rest("POST", "backups/", Object.fromEntries(fields)),
  }),
  restore: ({ id, name, table }) => confirmDialog({
    title: `Restore ${name}`,
    confirmLabel: "Restore",
    body: [
      h("p", {}, "The new table gets the items, indexes and capacity. Its stream, time to live and tags must be set again."),
      nameField("Name of the new table", "table", facts.tables.includes(table) ? `${table}-restored` : table),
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

delegate("click", "[data-action]", ({ dataset }) => ACTIONS[dataset.action](backups.find(({ id }) => id === dataset.id)).then(refresh));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
