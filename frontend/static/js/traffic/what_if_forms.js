// The dialogs that describe a change. Each gets the recording's tables, and a function that measures a request.

import { confirmDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { field, menu, numberField, textField } from "../lib/fields.js";

const TYPES = [["S", "String"], ["N", "Number"], ["B", "Binary"]];
const PROJECTIONS = [["ALL", "All attributes"], ["KEYS_ONLY", "Keys only"], ["INCLUDE", "Keys and those below"]];
const MODES = [["provisioned", "Provisioned"], ["on_demand", "On demand"]];

const keyFields = (label, name, required) => h("div", { class: "row" },
  textField(label, null, { name, required }), field(`Type of the ${name} key`, menu({ name: `${name}_type` }, TYPES)));

const projectionFields = (chosen) => [
  field("It holds", menu({ name: "projection" }, PROJECTIONS, chosen)),
  textField("Further attributes", "Names, separated by commas.", { name: "included" }),
];

const keyOf = (values, name) => (values.get(name) ? [{ name: values.get(name), type: values.get(`${name}_type`) }] : []);

function projectionOf(values) {
  const included = values.get("included").split(",").map((name) => name.trim()).filter(Boolean);
  return { projection: values.get("projection"), included };
}

const numbersOf = (values, ...names) => Object.fromEntries(names.filter((name) => values.get(name)).map((name) => [name, Number(values.get(name))]));

const optionalNumber = (label, hint, name) => numberField(label, hint, { name, min: 1, required: false });

const ask = (title, fields, changeOf, measure) => confirmDialog({
  title,
  confirmLabel: "Measure",
  body: [fields, optionalNumber("Runs a month (optional)", "How often all of the recording happens. If empty, it goes on at its own rate.", "runs_a_month")],
  action: (values) => measure({ ...changeOf(values), ...numbersOf(values, "runs_a_month") }),
});

export const addIndex = (tables, measure) => ask("Add a global index", [
  field("Table", menu({ name: "table" }, tables.map(({ name }) => name))),
  textField("Name", null, { name: "name", value: "new-index", required: true }),
  keyFields("Partition key", "partition", true),
  keyFields("Sort key (optional)", "sort", false),
  projectionFields("ALL"),
], (values) => ({
  indexes: [{ table: values.get("table"), name: values.get("name"), partition: keyOf(values, "partition"), sort: keyOf(values, "sort"), ...projectionOf(values) }],
}), measure);

export const changeProjection = (tables, measure) => ask("Change a projection", [
  field("Index", menu({ name: "index" }, tables.flatMap(({ name, indexes }) => indexes.map((index) => [`${name}/${index}`, `${name} › ${index}`])))),
  projectionFields("KEYS_ONLY"),
], (values) => {
  const [table, index] = values.get("index").split("/");
  return { projections: [{ table, index, ...projectionOf(values) }] };
}, measure);

export const changeBilling = (tables, measure) => ask("Change the billing", [
  field("Billing", menu({ name: "mode" }, MODES, tables.some(({ billing }) => billing === "PROVISIONED") ? "on_demand" : "provisioned")),
  optionalNumber("Read units (optional)", "Of each table and global index. If empty, enough for its busiest second.", "read_units"),
  optionalNumber("Write units (optional)", null, "write_units"),
], (values) => ({ billing: { mode: values.get("mode"), ...numbersOf(values, "read_units", "write_units") } }), measure);
