// Entities: the kinds of item, with their attributes and the templates that make their keys.

import { h, icon } from "../lib/dom.js";
import { empty } from "../lib/parts.js";
import { count, size } from "../lib/words.js";
import { TYPE_NAMES } from "../lib/values.js";
import { analysis } from "./analysis.js";
import { append, boundField, button, checkbox, number, pressable, remover, select, text } from "./controls.js";
import { findings, findingsBadge } from "./findings.js";
import { keysOf, namesIn, newAttribute, newEntity, placeholdersIn } from "./model.js";
import { renameAttribute, renameEntity } from "./renames.js";
import { design } from "./store.js";
import { open, view } from "./view.js";

/** `scope` tells apart two fields for a key that two indexes share. */
export function templateInput(path, entity, key, scope) {
  const isAttribute = namesIn([entity]).includes(key.name);
  return text([...path, "keys", key.name], {
    scope, maxlength: 4096, "aria-label": `${key.name} of ${entity.name}`, placeholder: isAttribute ? `its attribute ${key.name}` : "none",
  });
}

function attributeLines(path, entity) {
  function line(each, place) {
    const at = [...path, "attributes", place];
    const what = `attribute ${place + 1}`;
    return h("div", { class: "attribute" },
      text([...at, "name"], { write: renameAttribute([...at, "name"]), "aria-label": `Name of ${what}`, placeholder: "Name" }),
      select([...at, "type"], [...TYPE_NAMES], { "aria-label": `Type of ${what}` }),
      number([...at, "size"], { max: 1e9, "aria-label": `Bytes of ${what}` }),
      number([...at, "distinct"], { blank: null, placeholder: "all", "aria-label": `Different values of ${what}` }),
      remover(at, each.name || what));
  }

  return h("div", { class: "members", role: "group", "aria-label": "Attributes" },
    h("div", { class: "attribute titles", "aria-hidden": true }, ["Attribute", "Type", "Bytes", "Different"].map((title) => h("span", {}, title))),
    h("div", { class: "members" }, entity.attributes.map(line)),
    button(path, "Add attribute", () => append([...path, "attributes"], newAttribute()), { symbol: "plus", class: "quiet", "data-repeats": true }),
    h("p", { class: "hint" }, "Bytes are those of a typical value. Say how many different values there are where there are few, as with a status."),
    keyOnlyChoices(path, entity));
}

function keyOnlyChoices(path, entity) {
  const fields = Object.values(entity.keys).flatMap(placeholdersIn);
  const choices = entity.attributes.map((each, place) =>
    (each.only_in_keys || fields.includes(each.name)) && checkbox([...path, "attributes", place, "only_in_keys"], h("span", { class: "mono" }, each.name), { read: Boolean })).filter(Boolean);
  return choices.length > 0 && h("fieldset", { class: "field", "data-key": "only-in-keys" },
    h("legend", {}, "Stored only in keys"), h("div", { class: "chips" }, choices));
}

function templateLines(path, table, entity) {
  const lines = [undefined, ...table.indexes].flatMap((index, at) => {
    const { partition, sort } = keysOf(table, index);
    return [...(index?.kind === "local" ? [] : partition), ...sort].map((key) => h("div", { class: "template" },
      h("span", { class: "truncate" }, h("span", { class: "mono" }, key.name), " ", h("small", { class: "muted" }, index?.name ?? "table")),
      templateInput(path, entity, key, at)));
  });
  return h("fieldset", { class: "members" }, h("legend", {}, "Key templates"), lines,
    h("p", { class: "hint" }, "Text with attributes in braces, as in ", h("code", {}, "USER#{id}"), "; ", h("code", {}, "{line:3}"), " pads a number. Items with the same partition key are read together. An entity without an index's keys stays out of it."));
}

function variantField(path, table, entity) {
  const others = table.entities.filter((other) => other !== entity && other.name && !other.variant_of);
  return boundField("Variant of", select([...path, "variant_of"], [["", "None"], ...others.map(({ name }) => [name, name])]),
    "For the same item in another state, as an open order is an order. Variants may share keys.");
}

function entityCard(place, table, entity, position) {
  const path = ["tables", place, "entities", position];
  const isOpen = view.entity === position;
  const bytes = analysis?.tables[place]?.entities[position]?.size_bytes;
  return h("section", { class: ["card", isOpen && "opened"], "aria-label": `Entity ${entity.name}` },
    h("header", { class: "fold" },
      pressable(path, () => open({ entity: isOpen ? -1 : position }), { "aria-expanded": isOpen },
        icon("next"), h("strong", { class: "truncate" }, entity.name || "Unnamed"), !isOpen && findingsBadge(path),
        h("span", { class: "muted push" }, count(entity.count, "item"), bytes > 0 && ` of ${size(bytes)}`)),
      remover(path, `the entity ${entity.name}`, { symbol: "trash" })),
    isOpen && h("div", { class: "card-body stack" },
      h("div", { class: "fields" },
        boundField("Entity name", text([...path, "name"], { write: renameEntity([...path, "name"]), class: null })),
        boundField("Items stored", number([...path, "count"])),
        boundField("Most in a partition", number([...path, "largest_collection"], { blank: null, placeholder: "spread evenly" }))),
      table.entities.length > 1 && variantField(path, table, entity),
      attributeLines(path, entity),
      templateLines(path, table, entity),
      findings(path)));
}

export function entitiesForm(place) {
  const table = design.tables[place];
  const add = () => append(["tables", place, "entities"], newEntity(table), (entity) => open({ entity }));
  const adder = (kind) => button("entities", "Add entity", add, { symbol: "plus", class: kind });
  if (!table.entities.length) {
    return h("section", { class: "card" },
      empty("design", "What do you store?", "An entity is a kind of item, such as a customer or an order. Its attributes give its size, and so its price.", adder("primary")));
  }
  return [table.entities.map((entity, position) => entityCard(place, table, entity, position)), h("div", { class: "row" }, adder())];
}
