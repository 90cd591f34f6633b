// The replicas on a table's Overview tab. It asks again only while the table is changing.

import { tableName } from "../lib/current_table.js";
import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, pageData, show } from "../lib/dom.js";
import { choice, field, menu } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { status } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { actionsColumn, dataTable } from "../lib/table.js";
import { figure } from "../lib/words.js";

const POLL_MS = 1000;
const PATH = `tables/${tableName}/`;
const COLUMNS = ["Region", "Status", "Differs in", actionsColumn()];
const STATUSES = {
  ACTIVE: ["ok", "Active"],
  CREATING: ["info", "Filling"],
  UPDATING: ["info", "Updating"],
  DELETING: ["warning", "Deleting"],
};
const regions = pageData("replica-regions");
let table = null;

const replicas = () => table.Replicas ?? [];
const witnesses = () => table.GlobalTableWitnesses ?? [];
const namesOf = (members) => members.map((member) => member.RegionName);
const isStrong = () => table.MultiRegionConsistency === "STRONG";
const isChanging = () => table.TableStatus !== "ACTIVE";
const freeRegions = () => regions.filter((name) => !namesOf(replicas()).includes(name));
const actions = (verb, names) => (names.length > 0 ? names.map((name) => ({ [verb]: { RegionName: name } })) : undefined);

function overrides(replica) {
  const reads = (owner, prefix) => {
    const units = owner.ProvisionedThroughputOverride?.ReadCapacityUnits;
    const cap = owner.OnDemandThroughputOverride?.MaxReadRequestUnits;
    return [units && `${prefix}${figure(units)} read units`, cap && prefix + (cap > 0 ? `at most ${figure(cap)} read units` : "no cap on reads")];
  };
  const tableClass = replica.ReplicaTableClassSummary?.TableClass;
  const found = [
    ...reads(replica, ""),
    ...(replica.GlobalSecondaryIndexes ?? []).flatMap((index) => reads(index, `${index.IndexName}: `)),
    tableClass && (tableClass === "STANDARD" ? "Standard class" : "Infrequent access class"),
  ].filter(Boolean);
  return found.length > 0 ? found.join(", ") : h("span", { class: "muted" }, "Nothing");
}

const removal = (name) => h("button", {
  type: "button", class: "button small", disabled: isChanging(), "data-key": name, "data-remove": name, "data-needs": "admin", "aria-label": `Remove ${name}`,
}, icon("trash"), "Remove");

function rows() {
  return [
    ...replicas().map((replica) => {
      const { RegionName: name, ReplicaStatus: state } = replica;
      const link = state === "ACTIVE" ? h("a", { href: `?region=${encodeURIComponent(name)}` }, name) : name;
      return [link, status(...STATUSES[state]), overrides(replica), removal(name)];
    }),
    ...witnesses().map(({ RegionName: name, WitnessStatus: state }) =>
      [name, status(...STATUSES[state]), "It is a witness, and serves nothing", removal(name)]),
  ];
}

function draw(description) {
  // The rest of the page describes the table too, as it was before the change.
  if (table && isChanging() && description.TableStatus === "ACTIVE") location.reload();
  table = description;
  const none = regions.length > 0 ? "None. A replica takes writes too, and makes this a global table."
    : "None. A replica needs another Region, and this cluster has only one.";
  show("consistency", replicas().length > 0 && `${isStrong() ? "Strong" : "Eventual"} consistency`);
  show("replicas", replicas().length > 0 ? dataTable(COLUMNS, rows()) : h("p", { class: "card-body muted" }, none));
  byId("add-replica").disabled = isChanging() || isStrong() || freeRegions().length === 0;
}

const load = poll(() => rest("GET", PATH), draw, () => table !== null && isChanging() && POLL_MS,
  (error) => show("problem", error && `The replicas could not be described. ${error.message}`));

async function update(request) {
  table = await rest("PATCH", PATH, request);
  load();
}

function strongFields(free) {
  const third = h("div", { class: "stack", hidden: true },
    field("Third Region", menu({ name: "third" }, free, free[1])),
    choice("Only as a witness, which serves nothing", { name: "witness" }));
  const onchange = ({ target }) => { third.hidden = !target.checked; };
  return [choice("Strong consistency, for an empty table in three Regions", { name: "strong", "data-no-draft": true, onchange }), third];
}

function creation(values) {
  const [first, third] = [values.get("region"), values.get("third")];
  if (!values.has("strong")) return { ReplicaUpdates: actions("Create", [first]) };
  const [full, witness] = values.has("witness") ? [[first], [third]] : [[first, third], []];
  return { MultiRegionConsistency: "STRONG", ReplicaUpdates: actions("Create", full), GlobalTableWitnessUpdates: actions("Create", witness) };
}

onAction("#add-replica", () => {
  const free = freeRegions();
  return confirmDialog({
    title: `Add a replica of ${tableName}`,
    body: [
      field("Region", menu({ name: "region" }, free), "It is filled while writes go on."),
      replicas().length === 0 && free.length > 1 && strongFields(free),
    ],
    confirmLabel: "Add replica",
    action: (values) => update(creation(values)),
  });
});

onAction("[data-remove]", ({ dataset: { remove: name } }) => {
  const [full, witness] = isStrong() ? [namesOf(replicas()), namesOf(witnesses())] : [[name], []];
  const names = [...full, ...witness].join(" and ");
  return confirmDialog({
    title: `Remove ${tableName} from ${names}?`,
    body: `${isStrong() ? "A strong table's other Regions go together. " : ""}The table is deleted there, and keeps its items here.`,
    confirmLabel: "Remove",
    danger: true,
    typed: name,
    action: () => update({ ReplicaUpdates: actions("Delete", full), GlobalTableWitnessUpdates: actions("Delete", witness) }),
  });
});
