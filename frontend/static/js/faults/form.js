// The form that sets any fault. Its fields come from the server's catalogue.

import { toast } from "../lib/dialogs.js";
import { h, pageData, patch } from "../lib/dom.js";
import { NUMBER_FIELD } from "../lib/number_fields.js";
import { state } from "../lib/feed.js";
import { rest } from "../lib/rest.js";
import { faultPreview } from "./preview.js";

const FAMILIES = { process: "Processes", network: "Network", lag: "Lag", api: "API" };
const PREVIEW_AFTER_MS = 250;
const { nodes, indexes, operations } = pageData("fault-places");
const asked = new URLSearchParams(location.search);

const form = document.getElementById("fault-form");
const problem = document.getElementById("fault-problem");
const preview = faultPreview();

function choicesFor({ name, choices }) {
  const known = state.health?.nodes ?? nodes;
  if (name === "node" || name === "nodes") return known.map((node) => node.name);
  if (name === "zone" || name === "from_zone") return [...new Set(known.map((node) => node.zone))].sort();
  if (name === "table") return Object.keys(indexes);
  if (name === "index") return indexes[form.elements.table?.value] ?? [];
  if (name === "operations") return operations[form.elements.kind.value];
  return choices;
}

const option = (value, label = value) => h("option", { value, "data-key": value }, label);
const options = (field) => [option("", field.required ? "Choose…" : "Any"), choicesFor(field).map((choice) => option(choice))];

function control(field) {
  const { name, type, label, help, required } = field;
  const hint = h("span", { class: "hint", id: `hint-${name}` }, help.replaceAll("`", ""));
  if (type === "names") {
    return h("fieldset", { class: "wide", "aria-describedby": hint.id }, h("legend", {}, label),
      h("div", { class: "choices" },
        choicesFor(field).map((value) => h("label", { class: "choice" }, h("input", { type: "checkbox", name, value }), value))),
      hint);
  }
  if (type === "boolean") {
    return h("div", { class: "field" },
      h("label", { class: "choice" }, h("input", { type: "checkbox", name, "aria-describedby": hint.id }), label), hint);
  }
  const shared = { id: `fault-${name}`, name, required, "aria-describedby": hint.id };
  const input = type === "name" ? h("select", shared, options(field))
    : type === "key" ? h("input", { ...shared, class: "mono", placeholder: '{"pk": {"S": "a"}}', spellcheck: "false" })
      : h("input", { ...shared, ...NUMBER_FIELD, min: field.minimum, max: field.maximum, step: type === "integer" ? 1 : "any", placeholder: field.default });
  if (type === "name" && choicesFor(field).includes(asked.get(name))) input.value = asked.get(name);
  return h("div", { class: "field" }, h("label", { for: shared.id }, label), input, hint);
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
    const chooser = h("div", { class: "field" }, h("label", { for: "fault-aim" }, "Aim at"),
      h("select", { id: "fault-aim", name: "target" }, targets.map(({ name, label }) => option(name, label)), !needsTarget && option("", "Every node")));
    document.getElementById("fault-fields").replaceChildren(
      targets.length > 0 ? chooser : "", h("div", { id: "fault-target" }), ...settings.map(control));
    const wanted = targets.find(({ name }) => asked.has(name));
    if (wanted) form.elements.target.value = wanted.name;
    drawTarget();
  }

  form.addEventListener("input", ({ target: { name } }) => {
    if (name === "kind") drawKind();
    if (name === "target") drawTarget();
    if (name === "table" && form.elements.index) patch(form.elements.index, options({ name: "index", required: true }));
    clearTimeout(timer);
    timer = setTimeout(refreshPreview, PREVIEW_AFTER_MS);
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = document.getElementById("fault-set");
    if (button.ariaDisabled) return;
    clearTimeout(timer);
    button.ariaDisabled = "true";
    problem.textContent = "";
    try {
      toast(`The ${(await rest("POST", "faults/", body())).description} is in force.`, "warning");
      form.elements.force.checked = false;
    } catch (error) {
      problem.textContent = error.message;
    }
    button.ariaDisabled = null;
  });

  form.elements.kind.append(...Object.entries(FAMILIES).map(([family, label]) =>
    h("optgroup", { label }, kinds.filter((one) => one.family === family).map((one) => option(one.name, one.label)))));
  if (kinds.some(({ name }) => name === asked.get("kind"))) form.elements.kind.value = asked.get("kind");
  document.getElementById("fault-preview").append(preview.element);
  drawKind();
  refreshPreview();
  return refreshPreview;
}
