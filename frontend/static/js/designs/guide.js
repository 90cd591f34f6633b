// The next step of a design that is not finished yet.

import { h, icon } from "../lib/dom.js";
import { button } from "./controls.js";
import { chooseKeys } from "./lookup.js";
import { tablePlaceOf } from "./model.js";
import { withNamedEntities } from "./planning.js";
import { design, set } from "./store.js";
import { open, view } from "./view.js";

function nextStep() {
  const { patterns, tables } = design;
  if (!patterns.length) return { tab: "patterns", label: "List access patterns", words: "List what your application reads and writes. Keys and price follow from that." };
  if (!tables.some((table) => table.entities.length)) return { tab: "entities", label: "Describe entities", words: "Say what you store: each kind of item, with its attributes." };
  const matched = withNamedEntities(design);
  const stray = matched.find((pattern, place) => pattern !== patterns[place]);
  if (stray) {
    const words = `Patterns use the first entity until they are given one, but “${stray.name}” seems to mean ${stray.items[0].entity}.`;
    return { act: () => set(["patterns"], matched), label: "Match entities by name", words };
  }
  const position = patterns.findIndex((pattern) => pattern.operation === "Query" && !pattern.key_condition && tables[tablePlaceOf(design, pattern)]?.entities.length);
  if (position >= 0) {
    const act = () => {
      open({ tab: "patterns", pattern: position });
      return chooseKeys(position);
    };
    return { act, label: "Choose keys", words: `“${patterns[position].name || "Unnamed"}” needs keys that find its items.` };
  }
  if (!tables.some((table) => table.samples.length)) return { tab: "samples", label: "Add samples", words: "Add a few sample items, to see the partitions and what each pattern returns." };
  return undefined;
}

export function guide() {
  const step = nextStep();
  if (!step || step.tab === view.tab) return null;
  return h("div", { class: "notice info row" }, icon("info"), h("span", { class: "grow" }, h("strong", {}, "Next: "), step.words),
    button("guide", step.label, step.act ?? (() => open({ tab: step.tab })), { class: "small" }));
}
