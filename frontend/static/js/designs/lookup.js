// The dialog that turns "by customer, newest first" into keys and a key condition.

import { confirmDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice, field } from "../lib/fields.js";
import { rest } from "../lib/rest.js";
import { entityOf, namesIn, tablePlaceOf } from "./model.js";
import { withEdits } from "./paths.js";
import { entityNamedIn } from "./planning.js";
import { change, design } from "./store.js";

export function chooseKeys(position) {
  const pattern = design.patterns[position];
  const table = design.tables[tablePlaceOf(design, pattern)];
  const [part] = pattern.items;
  const first = (!part?.entity && entityNamedIn(pattern.name, table.entities)) || entityOf(table, part);
  const entitySelect = h("select", { id: "lookup-entity", onchange: offer }, table.entities.map((entity) => h("option", { selected: entity === first }, entity.name)));
  const known = h("div", { class: "chips" });
  const order = h("select", { id: "lookup-order" });
  const outcome = h("p", { class: "notice info", role: "status" });
  const entity = () => table.entities[entitySelect.selectedIndex];
  const by = () => [...known.querySelectorAll(":checked")].map((box) => box.value);
  const choose = () => rest("POST", "designs/keys/", { design, pattern: position, entity: entity().name, by: by(), order: order.value });
  let newest;

  function offer() {
    const names = namesIn([{ attributes: entity().attributes.filter((each) => ["S", "N", "B"].includes(each.type)) }]);
    known.replaceChildren(...names.map((name) => choice(h("span", { class: "mono" }, name), { value: name })));
    order.replaceChildren(h("option", { value: "" }, "Any order"), ...names.map((name) => h("option", { value: name }, name)));
  }

  async function explain() {
    const caution = by().length ? "" : " With nothing ticked, all of them share one partition, which can run hot.";
    const asked = (newest = choose());
    const words = await asked.then((choice) => choice.words + caution, (error) => error.message);
    if (asked === newest) outcome.textContent = words;
  }

  async function apply() {
    const { edits } = await newest.catch(choose);
    if (outcome.isConnected) change((before) => withEdits(before, edits));
  }

  offer();
  explain();
  return confirmDialog({
    title: pattern.name ? `Keys for “${pattern.name}”` : "Keys for this pattern",
    body: h("div", { class: "stack", onchange: explain },
      field("It finds", entitySelect),
      h("fieldset", {}, h("legend", {}, "The caller knows"), known),
      field("Sorted by", order),
      outcome),
    confirmLabel: "Use these keys",
    action: apply,
  });
}
