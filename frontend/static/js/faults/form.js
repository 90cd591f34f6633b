// The form that sets any fault. Its fields come from the server's catalogue.

import { h, pageData, patch } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { choice, field, numberField, textField } from "../lib/fields.js";
import { onSubmit } from "../lib/forms.js";
import { state } from "../lib/feed.js";
import { toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { faultPreview } from "./preview.js";

const FAMILIES = { process: "Processes", network: "Network", lag: "Lag", region: "Regions", api: "API" };
// Names that the page has no list of.
const TYPED = ["queue", "pattern"];
const PREVIEW_AFTER_MS = 250;
const { nodes, indexes, operations, regions } = pageData("fault-places");
const asked = new URLSearchParams(location.search);

const form = document.getElementById("fault-form");
const problem = document.getElementById("fault-problem");
const preview = faultPreview();

function choicesFor({ name, choices }) {
  const known = state.health?.nodes ?? nodes;
  if (name === "node" || name === "nodes") return known.map((node) => node.name);
  if (name === "zone" || name === "from_zone") return [...new Set(known.map((node) => node.zone))].sort();
  if (name === "region") return regions;
  if (name === "table") return Object.keys(indexes);
  if (name === "index") return indexes[form.elements.table?.value] ?? [];
  if (name === "operations") return operations[form.elements.kind.value];
  return choices;
}

const option = (value, label = value) => h("option", { value, "data-key": value }, label);
const options = (field) => [option("", field.required ? "Choose…" : "Any"), choicesFor(field).map((choice) => option(choice))];

function control(setting) {
  const { name, type, label, required } = setting;
  const help = setting.help.replaceAll("`", "");
  const hint = h("span", { class: "hint", id: `hint-${name}` }, help);
  if (type === "names") {
    return h("fieldset", { class: "wide", "aria-describedby": hint.id }, h("legend", {}, label),
      h("div", { class: "choices" }, choicesFor(setting).map((value) => choice(value, { name, value, checked: asked.getAll(name).includes(value) }))), hint);
  }
  if (type === "boolean") return h("div", { class: "field" }, choice(label, { name, "aria-describedby": hint.id }), hint);
  if (type === "key") return textField(label, help, { name, required, class: "mono", placeholder: '{"pk": {"S": "a"}}' });
  if (type !== "name") return numberField(label, help, { name, required, min: setting.minimum, max: setting.maximum, step: type === "integer" ? 1 : "any", placeholder: setting.default });
  if (TYPED.includes(name)) return textField(label, help, { name, required, class: "mono", value: asked.get(name) ?? "" });
  const select = h("select", { name, required }, options(setting));
  if (choicesFor(setting).includes(asked.get(name))) select.value = asked.get(name);
  return field(label, select, help);
}

function valueOf({ name, type }, data) {
  if (type === "names") return data.has(name) ? data.getAll(name) : undefined;
  if (type === "boolean") return data.has(name) || undefined;
  const text = data.get(name);
  if (!text) return undefined;
  if (type !== "key") return type === "name" ? text : Number(text);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('The key is not JSON. Write it like {"pk": {"S": "a"}}.');
  }
}

export function startForm(kinds) {
  const kind = () => kinds.find(({ name }) => name === form.elements.kind.value);
  const target = () => kind().targets.find(({ name }) => name === form.elements.target?.value);
  let timer;

  function body() {
    const data = new FormData(form);
    const given = [target(), ...kind().settings].filter(Boolean).map((field) => [field.name, valueOf(field, data)]);
    return { kind: kind().name, ...Object.fromEntries(given), seconds: Number(data.get("seconds")), ...(data.has("force") && { force: true }) };
  }

  function refreshPreview() {
    problem.textContent = "";
    try {
      const wanted = body();
      preview.update(form.checkValidity() && (!target() || wanted[target().name]) ? wanted : null);
    } catch {
      preview.update(null);
    }
  }

  const drawTarget = () => document.getElementById("fault-target").replaceChildren(target() ? control({ ...target(), required: true }) : "");

  function drawKind() {
    const { help, targets, settings, needs_target: needsTarget } = kind();
    document.getElementById("hint-kind").textContent = help;
    const chooser = field("Aim at", h("select", { name: "target" }, targets.map(({ name, label }) => option(name, label)), !needsTarget && option("", "Every node")));
    document.getElementById("fault-fields").replaceChildren(
      targets.length > 0 ? chooser : "", h("div", { id: "fault-target" }), ...settings.map(control));
    const wanted = targets.find(({ name }) => asked.has(name));
    if (wanted) form.elements.target.value = wanted.name;
    drawTarget();
  }

  form.addEventListener("input", ({ target: { name } }) => {
    if (name === "kind") drawKind();
    if (name === "target") drawTarget();
    if (name === "table" && form.elements.index) patch(form.elements.index, options({ name: "index", required: form.elements.index.required }));
    clearTimeout(timer);
    timer = setTimeout(refreshPreview, PREVIEW_AFTER_MS);
  });

  onSubmit(form, async () => {
    clearTimeout(timer);
    toast(`The ${(await rest("POST", "faults/", body())).description} is in force.`, "warning");
    form.elements.force.checked = false;
    draft.forget();
  }, problem);

  form.elements.kind.append(...Object.entries(FAMILIES).map(([family, label]) =>
    h("optgroup", { label }, kinds.filter((one) => one.family === family).map((one) => option(one.name, one.label)))));
  if (kinds.some(({ name }) => name === asked.get("kind"))) form.elements.kind.value = asked.get("kind");
  document.getElementById("fault-preview").append(preview.element);
  drawKind();
  const draft = keepDraft(form);
  refreshPreview();
  return refreshPreview;
}
