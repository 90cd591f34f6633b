// Restoring tables to a moment of their history, and the restores that are under way.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, pageData, show } from "../lib/dom.js";
import { choice, textField } from "../lib/fields.js";
import { onAction, refusal } from "../lib/forms.js";
import { cardHeader, toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { dataTable } from "../lib/table.js";
import { figure, moment } from "../lib/words.js";

const BUSY_REFRESH_MS = 1000;
const IDLE_REFRESH_MS = 10_000;
const MOMENT = /^\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d(\.\d{1,3})?)?$/;
const facts = pageData("facts");
let running = [];

const tableLink = (name) => h("a", { href: `/tables/${name}/` }, name);

const COLUMNS = [
  { title: "New table", cell: ({ table }) => tableLink(table) },
  { title: "From", cell: ({ source_table: source, source_region: region }) => (region ? `${source} in ${region}` : source) },
  { title: "Moment", cell: ({ at }) => moment(at) },
  { title: "Items", class: "number", cell: ({ items_done: done }) => figure(done) },
  {
    title: "Progress",
    cell: ({ table, ranges_done: value, ranges: max, obstacle }) => [
      h("progress", { value, max, "aria-label": `Restoring ${table}` }),
      obstacle && h("p", {}, `Waiting. ${obstacle}`),
    ],
  },
];

const refresh = poll(() => rest("GET", "restores/"), ({ results }) => {
  running = results;
  byId("moments").hidden = running.length === 0;
  show("moments", [cardHeader("Restores to a moment"), h("div", { class: "table-scroll" }, dataTable(COLUMNS, running))]);
}, () => (running.length > 0 ? BUSY_REFRESH_MS : IDLE_REFRESH_MS));

function unixSeconds(text) {
  if (text === "") return undefined;
  const at = new Date(text.replace(" ", "T")).getTime() / 1000;
  // A date that does not exist would be moved to one that does.
  if (!(MOMENT.test(text) && moment(at).startsWith(text.split(".")[0]))) throw refusal("at", `Write it as ${moment(Date.now() / 1000)}.`);
  return at;
}

async function start(fields) {
  const tables = fields.getAll("tables");
  if (tables.length === 0) throw refusal("tables", "Choose at least one table.");
  const to = tables.map((name) => name + fields.get("to"));
  const started = await rest("POST", "restores/", { tables, to, at: unixSeconds(fields.get("at").trim()) });
  const words = started.tables.every((table) => table.TableStatus === "ACTIVE") ? "Restored" : "Restoring";
  toast(h("span", {}, `${words} to ${moment(started.at)} as `, to.map((name, place) => [place > 0 && ", ", tableLink(name)]), "."));
}

const isChosen = (name) => facts.recovered.length === 1 || name === (facts.restore || facts.table);

const ask = () => confirmDialog({
  title: "Restore to a moment",
  confirmLabel: "Restore",
  body: [
    h("p", {}, "Each table is restored as a new one, with the items that it had then. Together they hold each transaction whole or not at all."),
    h("fieldset", { class: "field" }, h("legend", {}, "Tables"),
      facts.recovered.map((name) => choice(name, { name: "tables", value: name, checked: isChosen(name) }))),
    textField("Moment", `In your time zone, such as ${moment(Date.now() / 1000)}. Empty is the latest.`, { name: "at", placeholder: "Latest" }),
    textField("Ending of the new names", "Letters, digits, _, . and -.", { name: "to", value: "-restored", required: true }),
  ],
  action: start,
}).then(refresh);

onAction("#restore-moment", ask);
if (facts.recovered.includes(facts.restore) && byId("restore-moment")) {
  history.replaceState(null, "", location.pathname);
  ask();
}
