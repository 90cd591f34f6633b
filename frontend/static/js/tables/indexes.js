// The Indexes tab. It asks again only while an index is changing.

import { confirmDialog, toast } from "../lib/dialogs.js";
import { delegate, h, icon, patch } from "../lib/dom.js";
import { figure } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { empty } from "./results.js";
import { searchUrl, tableName } from "./table.js";
import { PROJECTION_NAMES, TYPE_NAMES, visible } from "./values.js";

const POLL_MS = 1000;
const RETRY_MS = 5000;
const PATH = `tables/${tableName}/indexes/`;
const COLUMNS = ["Name", "Partition key", "Sort key", "Projection", "Status", "Capacity"];
const STATUSES = {
  ACTIVE: ["ok", "Active"],
  CREATING: ["info", "Backfilling"],
  UPDATING: ["info", "Updating"],
  DELETING: ["warning", "Deleting"],
};
const [list, problem, addLink] = ["indexes", "problem", "add-index"].map((id) => document.getElementById(id));

let timer;
let latestLoad = 0;

function size(bytes) {
  if (bytes === undefined) return figure(bytes);
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${figure(bytes / 1024 ** power)} ${["bytes", "KB", "MB", "GB"][power]}`;
}

function keyCell(index, role) {
  const typeOf = (name) => index.AttributeDefinitions.find((entry) => entry.AttributeName === name).AttributeType;
  const names = index.KeySchema.filter((key) => key.KeyType === role).map((key) => key.AttributeName);
  const line = (name) => h("div", {}, h("span", { class: "mono" }, visible(name)), " ", h("span", { class: "badge" }, TYPE_NAMES.get(typeOf(name))));
  return h("td", {}, names.length ? names.map(line) : h("span", { class: "muted" }, "None"));
}

function statusCell({ IndexStatus: status, IndexName: name, backfill }) {
  const [tone, words] = STATUSES[status];
  return h("td", {},
    h("span", { class: ["status", tone] }, icon(tone), words),
    backfill && [
      h("progress", { max: backfill.ranges, value: backfill.ranges_done, "aria-label": `Backfill of ${name}` }),
      h("small", {}, `${figure(backfill.items_seen)} of ${figure(backfill.items)} items`),
      h("small", {}, `${backfill.ranges_done} of ${backfill.ranges} ranges`),
    ]);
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
  return h("tr", { "data-key": name },
    h("th", { scope: "row" }, isReadable ? h("a", { href: searchUrl({ index: name }) }, name) : name, h("small", {}, index.is_global ? "Global" : "Local")),
    keyCell(index, "HASH"),
    keyCell(index, "RANGE"),
    h("td", {}, projection.NonKeyAttributes ? ["Keys and ", h("span", { class: "mono" }, visible(projection.NonKeyAttributes.join(", ")))] : PROJECTION_NAMES.get(projection.ProjectionType)),
    statusCell(index),
    h("td", {}, capacity(index)),
    h("td", { class: "number" }, figure(index.ItemCount), h("small", {}, size(index.IndexSizeBytes))),
    h("td", { class: "end" }, index.is_global && status !== "DELETING"
      && h("button", { type: "button", class: "button small", "data-delete": name, "data-needs": "admin", "aria-label": `Delete ${name}` }, icon("trash"), "Delete")));
}

function table(indexes) {
  if (!indexes.length) return empty("search", "This table has no indexes", "A global index finds items by other attributes than the table’s key. You can add one at any time.");
  return h("table", { class: "data indexes" },
    h("thead", {}, h("tr", {},
      COLUMNS.map((title) => h("th", { scope: "col" }, title)),
      h("th", { scope: "col", class: "number" }, "Items"),
      h("th", { scope: "col" }, h("span", { class: "visually-hidden" }, "Actions")))),
    h("tbody", {}, indexes.map(row)));
}

async function load() {
  clearTimeout(timer);
  if (document.hidden) return;
  const thisLoad = ++latestLoad;
  try {
    const { results } = await rest("GET", PATH);
    if (thisLoad !== latestLoad) return;
    problem.textContent = "";
    patch(list, table(results));
    if (results.some((index) => index.IndexStatus !== "ACTIVE")) timer = setTimeout(load, POLL_MS);
  } catch (error) {
    if (thisLoad !== latestLoad) return;
    problem.textContent = `The indexes could not be described. ${error.message}`;
    if (error.isPassing) timer = setTimeout(load, RETRY_MS);
  }
}

delegate("click", "[data-delete]", async (button) => {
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
  addLink.focus();
  load();
});
document.addEventListener("visibilitychange", load);

load();
