// The Indexes tab. It asks again only while an index is changing.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { empty, status, toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { actionsColumn, dataTable } from "../lib/table.js";
import { figure, size } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { searchUrl, tableName } from "../lib/current_table.js";
import { PROJECTION_NAMES, TYPE_NAMES, visible } from "../lib/values.js";

const POLL_MS = 1000;
const PATH = `tables/${tableName}/indexes/`;
const COLUMNS = ["Name", "Partition key", "Sort key", "Projection", "Status", "Capacity", { title: "Items", class: "number" }, actionsColumn()];
const STATUSES = {
  ACTIVE: ["ok", "Active"],
  CREATING: ["info", "Backfilling"],
  UPDATING: ["info", "Updating"],
  DELETING: ["warning", "Deleting"],
};

let isChanging = false;

function keyCell(index, role) {
  const typeOf = (name) => index.AttributeDefinitions.find((entry) => entry.AttributeName === name).AttributeType;
  const names = index.KeySchema.filter((key) => key.KeyType === role).map((key) => key.AttributeName);
  const line = (name) => h("div", {}, h("span", { class: "mono" }, visible(name)), " ", h("span", { class: "badge" }, TYPE_NAMES.get(typeOf(name))));
  return names.length ? names.map(line) : h("span", { class: "muted" }, "None");
}

function statusCell({ IndexStatus: state, IndexName: name, backfill }) {
  const [tone, words] = STATUSES[state];
  return [
    status(tone, words),
    backfill && [
      h("progress", { max: backfill.ranges, value: backfill.ranges_done, "aria-label": `Backfill of ${name}` }),
      h("small", {}, `${figure(backfill.items_seen)} of ${figure(backfill.items)} items`),
      h("small", {}, `${backfill.ranges_done} of ${backfill.ranges} ranges`),
    ],
  ];
}

function capacity({ is_global: isGlobal, ProvisionedThroughput: units, OnDemandThroughput: caps }) {
  if (!isGlobal) return h("span", { class: "muted" }, "The table’s");
  if (units?.ReadCapacityUnits) return [`${figure(units.ReadCapacityUnits)} read, ${figure(units.WriteCapacityUnits)} write`, h("small", {}, "units a second")];
  const cap = (most, kind) => most > 0 && h("small", {}, `at most ${figure(most)} ${kind} units`);
  return ["On demand", cap(caps?.MaxReadRequestUnits, "read"), cap(caps?.MaxWriteRequestUnits, "write")];
}

function row(index) {
  const { IndexName: name, IndexStatus: status, Projection: projection } = index;
  const isReadable = status === "ACTIVE" || status === "UPDATING";
  return [
    [isReadable ? h("a", { href: searchUrl({ index: name }) }, name) : name, h("small", {}, index.is_global ? "Global" : "Local")],
    keyCell(index, "HASH"),
    keyCell(index, "RANGE"),
    projection.NonKeyAttributes ? ["Keys and ", h("span", { class: "mono" }, visible(projection.NonKeyAttributes.join(", ")))] : PROJECTION_NAMES.get(projection.ProjectionType),
    statusCell(index),
    capacity(index),
    [figure(index.ItemCount), h("small", {}, size(index.IndexSizeBytes))],
    index.is_global && status !== "DELETING"
      && h("button", { type: "button", class: "button small", "data-key": name, "data-delete": name, "data-needs": "admin", "aria-label": `Delete ${name}` }, icon("trash"), "Delete"),
  ];
}

const load = poll(() => rest("GET", PATH), ({ results }) => {
  isChanging = results.some((index) => index.IndexStatus !== "ACTIVE");
  show("indexes", results.length > 0 ? dataTable(COLUMNS, results.map(row), { class: "indexes" })
    : empty("search", "This table has no indexes", "A global index finds items by other attributes than the table’s key. You can add one at any time."));
}, () => isChanging && POLL_MS, (error) => show("problem", error && `The indexes could not be described. ${error.message}`));

onAction("[data-delete]", async (button) => {
  const name = button.dataset.delete;
  const isDone = await confirmDialog({
    title: `Delete the index ${name}?`,
    body: "Queries of it fail from then on. The table keeps its items.",
    confirmLabel: "Delete index",
    danger: true,
    typed: name,
    action: () => rest("DELETE", `${PATH}${name}/`),
  });
  if (!isDone) return;
  toast(`Deleted the index ${name}.`);
  byId("add-index").focus();
  load();
});
