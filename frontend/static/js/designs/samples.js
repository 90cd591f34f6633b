// The sample items: where they land, and adding and editing them.

import { confirmDialog } from "../lib/dialogs.js";
import { delegate, h } from "../lib/dom.js";
import { field, menu } from "../lib/fields.js";
import { empty } from "../lib/parts.js";
import { blank, mapInput } from "../lib/value_inputs.js";
import { checkShape } from "../lib/values.js";
import { about, analysed, analysis } from "./analysis.js";
import { button, pressable } from "./controls.js";
import { problemList } from "./findings.js";
import { sourceCard } from "./grids.js";
import { keyNames, keysOf, placeholdersIn } from "./model.js";
import { design, set } from "./store.js";
import { open, view } from "./view.js";

const SAMPLES_A_PARTITION = 2;

function madeUpValue({ name, type }, serial) {
  const text = /(At|_at|[dD]ate)$/.test(name) ? new Date(Date.UTC(2025, 0, serial)).toISOString().slice(0, 10) : `${name}-${serial}`;
  const scalar = { S: text, N: `${serial}`, B: btoa(`${serial}`) }[type[0]];
  if (["S", "N", "B"].includes(type)) return { [type]: scalar };
  return ["SS", "NS", "BS"].includes(type) ? { [type]: [scalar] } : blank(type);
}

/** An item to start from. Values that only group items repeat, so that partitions come to hold several. */
function madeUpItem(table, entity) {
  const serial = table.samples.filter((sample) => sample.entity === (entity?.name ?? "")).length + 1;
  if (!entity) return Object.fromEntries(Object.values(keysOf(table)).flat().map((key) => [key.name, madeUpValue(key, serial)]));
  const usedIn = (names) => names.flatMap((name) => [name, ...placeholdersIn(entity.keys[name] ?? "")]);
  const own = entity.attributes.filter((each) => each.name);
  const identity = usedIn(keyNames(table)).findLast((name) => own.some((each) => each.name === name));
  const grouping = usedIn([undefined, ...table.indexes].flatMap((index) => keysOf(table, index).partition.map((key) => key.name)));
  const serialOf = ({ name }) => (name !== identity && grouping.includes(name) ? Math.ceil(serial / SAMPLES_A_PARTITION) : serial);
  return Object.fromEntries(own.map((each) => [each.name, madeUpValue(each, serialOf(each))]));
}

function editSample(place, position, sample) {
  const table = design.tables[place];
  for (const [name, value] of Object.entries(sample.item)) checkShape(value, name);
  const { lines, adder, read } = mapInput(sample.item);
  const names = [...new Set(["", ...table.entities.map((entity) => entity.name), sample.entity])];
  const entity = menu({ name: "entity" }, names.map((name) => [name, name || "None"]), sample.entity);
  return confirmDialog({
    title: position < table.samples.length ? "Edit sample" : "Add sample",
    subject: JSON.stringify(sample),
    body: [
      h("div", { class: "members sample-form" }, lines, adder),
      field("Entity", entity, "Its templates fill in the keys, so leave those out."),
    ],
    confirmLabel: "Keep sample",
    action: () => set(["tables", place, "samples", position], { entity: entity.value, item: read() }),
  });
}

function sampleButtons(place, position, scope) {
  // Positions are those of the analysis, which may be an edit behind.
  const withSample = (act) => () => {
    const sample = analysed.tables[place].samples[position];
    const now = design.tables[place].samples.indexOf(sample);
    return now >= 0 && act(now, sample);
  };
  return [
    button(scope, `Edit sample ${position + 1}`, withSample((now, sample) => editSample(place, now, sample)), { symbol: "edit", iconOnly: true, class: "small" }),
    button(scope, `Remove sample ${position + 1}`, withSample((now) => set(["tables", place, "samples", now], undefined)), { symbol: "close", iconOnly: true, class: "small" }),
  ];
}

function makeUp(place) {
  const table = { ...design.tables[place] };
  for (const entity of table.entities) {
    for (let made = 0; made <= SAMPLES_A_PARTITION; made++) table.samples = [...table.samples, { entity: entity.name, item: madeUpItem(table, entity) }];
  }
  set(["tables", place, "samples"], table.samples);
}

function adders(place) {
  const table = design.tables[place];
  const add = (entity) => () => editSample(place, table.samples.length, { entity: entity?.name ?? "", item: madeUpItem(table, entity) });
  if (!table.entities.length) return button("samples", "Add sample", add(), { symbol: "plus", class: "small" });
  return [
    table.entities.map((entity, at) => button(["samples", at], entity.name, add(entity), { symbol: "plus", class: "small", "aria-label": `Add a sample of ${entity.name}` })),
    button("samples", "Make some up", () => makeUp(place), { class: "small" }),
  ];
}

function sourceChoice(table, chosen) {
  const choice = (name, index) => pressable(["source", index], () => open({ index }), { "aria-pressed": index === chosen }, name);
  return h("div", { class: "segmented wrapping", role: "group", "aria-label": "Samples as held by" }, ["Table", ...table.indexes.map((index) => index.name || "Unnamed")].map(choice));
}

// The samples beside the form follow the index that is being worked on.
delegate("focusin", "[data-index]", ({ dataset }) => {
  const index = Number(dataset.index) + 1;
  if (index !== view.index) setTimeout(open, 0, { index });
});

/** Beside a form there is room for the table or one index. On their own tab, all are shown. */
export function samplesPanel(place, { isBeside = false } = {}) {
  const table = design.tables[place];
  if (!table.samples.length) {
    return h("section", { class: "card" },
      empty("table", "No sample items yet", "A few show how your keys group items in the table and in each index, and what each pattern returns.", adders(place)));
  }
  const faulty = ({ path }, at) => path.length > 3 && sampleButtons(place, path[3], ["problem", at]);
  const chosen = table.indexes[view.index - 1];
  const sources = analysis?.tables[place]?.views.filter((source) => !isBeside || source.index === (chosen?.name ?? null));
  return h("div", { class: "stack" },
    h("div", { class: "row spread" }, h("h2", {}, "Samples by partition"), isBeside ? sourceChoice(table, chosen ? view.index : 0) : h("div", { class: "row" }, adders(place))),
    sources?.length === 0 && h("p", { class: "muted" }, "They show once its name and keys are valid."),
    problemList(about("problems", ["tables", place, "samples"]), faulty),
    sources?.map((source, at) => sourceCard(source, table.name, (position) => sampleButtons(place, position, ["view", at]))));
}
