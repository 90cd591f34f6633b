// The list of designs, and the ways to start one.

import { confirmDialog } from "../lib/dialogs.js";
import { delegate, h, icon, pageData, show } from "../lib/dom.js";
import { field, menu, textField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { cardHeader, empty, notice, toast } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { encodingField } from "../lib/reading.js";
import { actionsColumn, dataTable } from "../lib/table.js";
import { count, moment, usd } from "../lib/words.js";
import { rest, restPages } from "../lib/rest.js";
import { newTable } from "./model.js";

const edit = ({ id }) => location.assign(`/designs/${id}/`);
const create = async (body) => edit(await rest("POST", "designs/", body));

let designs = [];
let hasMore = false;
let pages = 1;
// The last two that were ticked.
let ticked = [];

const rowButton = (action, symbol, label, id) =>
  h("button", { type: "button", class: "button quiet icon-only", "data-action": action, "data-needs": "operator", "data-id": id, "aria-label": label, title: label }, icon(symbol));

const row = ({ id, name, description, tables, patterns, monthly_usd: monthly, updated_at: updatedAt }) => [
  h("div", { class: "named" },
    h("input", { type: "checkbox", "data-tick": id, "aria-label": `Compare ${name}` }),
    h("div", {}, h("a", { href: `/designs/${id}/` }, name), h("small", { class: "truncate" }, description))),
  h("span", { class: "mono" }, tables.join(", ")),
  patterns,
  usd(monthly),
  h("span", { class: "muted" }, moment(updatedAt)),
  [rowButton("copy", "copy", `Copy ${name}`, id), rowButton("delete", "trash", `Delete ${name}`, id)],
];

function draw() {
  ticked = ticked.filter((id) => designs.some((design) => design.id === id)).slice(-2);
  if (!designs.length) {
    return show("designs", empty("design", "No designs yet", "All you need is a list of what your application reads and writes. Or bring a file, or open an example below.",
      h("button", { type: "button", class: "button", "data-action": "new", "data-needs": "operator" }, "Start the first design")));
  }
  const columns = ["Name", "Tables", ...["Patterns", "A month", "Changed"].map((title) => ({ title, class: "number" })), actionsColumn()];
  show("designs",
    cardHeader(`${count(designs.length, "design")}${hasMore ? " so far" : ""}`, designs.length > 1 ? "Tick two to compare them." : "Copy it to try another idea and compare.",
      h("button", { type: "button", class: "button small", "data-action": "compare", disabled: ticked.length < 2 }, "Compare")),
    h("div", { class: "table-scroll design-list" }, dataTable(columns, designs.map(row))),
    hasMore && h("footer", { class: "card-footer" }, h("button", { type: "button", class: "button", "data-action": "more" }, "Show more")));
  for (const box of document.querySelectorAll("[data-tick]")) box.checked = ticked.includes(Number(box.dataset.tick));
}

const refresh = latest(() => restPages("designs/", {}, pages), (listed) => {
  ({ found: designs, hasMore } = listed);
  draw();
}, (error) => error && show("designs", empty("error", "The designs could not be listed", error.message)));

function startNew() {
  const tableName = (name) => name.replace(/[^A-Za-z0-9_.-]+/g, "").padEnd(3, "_");
  return confirmDialog({
    title: "New design",
    body: textField("Name", "It starts with one table of this name.", { name: "name", required: true, maxlength: 255, placeholder: "Shop" }),
    confirmLabel: "Create design",
    action: (form) => create({ design: { name: form.get("name"), tables: [newTable(tableName(form.get("name")))] } }),
  });
}

async function fromTable() {
  const names = pageData("live-tables");
  if (!names.length) return toast("This cluster has no tables yet.", "info");
  return confirmDialog({
    title: "Design from a live table",
    body: field("Table", menu({ name: "table" }, names), "Takes its keys, indexes and settings, some items as samples, and the patterns of its last hour. The table is only read."),
    confirmLabel: "Create design",
    action: (form) => create({ table: form.get("table") }),
  });
}

async function importFile() {
  let imported;
  await confirmDialog({
    title: "Import a design",
    body: h("div", { class: "stack" }, field("File", h("input", { id: "design-file", type: "file", name: "file", required: true, multiple: true }),
      "A NoSQL Workbench model, a CloudFormation or SAM template, serverless.yml, Terraform (.tf, state or show -json), CreateTable or DescribeTable JSON, or a design from Ringside. The format is detected. For a Terraform folder, choose all of its .tf and .tfvars files."),
    encodingField()),
    confirmLabel: "Import",
    action: async (form) => (imported = await rest("POST", "designs/import/", form)),
  });
  if (!imported) return;
  const { name, warnings } = imported;
  const opens = !warnings.length || await confirmDialog({
    title: `Imported ${name}, with ${count(warnings.length, "warning")}`,
    body: h("div", { class: "stack tight import-warnings", tabindex: 0 }, warnings.map((warning) => notice("warning", warning))),
    confirmLabel: "Open the design",
  });
  await (opens ? edit(imported) : refresh());
}

async function remove(id) {
  await confirmDialog({
    title: `Delete ${designs.find((design) => `${design.id}` === id).name}?`,
    body: "This cannot be undone. Tables that were deployed from it stay.",
    confirmLabel: "Delete design",
    danger: true,
    action: () => rest("DELETE", `designs/${id}/`),
  });
  await refresh();
}

const ACTIONS = {
  new: startNew,
  delete: remove,
  example: (example) => create({ example }),
  copy: (id) => rest("POST", `designs/${id}/copy/`, {}).then(refresh),
  compare: async () => location.assign(`/designs/${ticked[0]}/compare/${ticked[1]}/`),
  more() {
    pages += 1;
    return refresh();
  },
};

const exampleCard = ({ name, title, description }) => h("article", { class: "card card-body stack example" },
  h("h3", {}, title), h("p", { class: "muted grow" }, description),
  h("button", { type: "button", class: "button", "data-action": "example", "data-needs": "operator", "data-id": name, "aria-label": `Open a copy of ${title}` }, "Open a copy"));

onAction("[data-action]", ({ dataset }) => ACTIONS[dataset.action](dataset.id));
delegate("change", "[data-tick]", (box) => {
  const id = Number(box.dataset.tick);
  ticked = box.checked ? [...ticked, id] : ticked.filter((each) => each !== id);
  draw();
});
for (const [id, act] of [["new", startNew], ["import", importFile], ["from-table", fromTable]]) onAction(`#${id}`, act);

// Also on coming back from a design, when the browser shows the page as it was left.
addEventListener("pageshow", refresh);
rest("GET", "designs/examples/").then(({ results }) => results.map(exampleCard), (error) => notice("error", error.message)).then((cards) => show("examples", cards));
