// The siblings of one key side by side, with their version vectors. A sibling without an Item is a delete.

import { h } from "../lib/dom.js";
import { may } from "../lib/roles.js";
import { badge } from "../lib/parts.js";
import { clock } from "../lib/words.js";
import { frame, row, shown } from "../lib/side_by_side.js";
import { attribute, attributeNames, same, SET_TYPES, showValue, unpack } from "../lib/values.js";

export const title = (index) => `Version ${index + 1}`;

export const namesIn = (keyNames, siblings) => attributeNames(keyNames.map((name) => ({ name })), siblings.map((sibling) => sibling.Item));

export const allSame = (values) => values.every((value) => same(value, values[0]));

/** A set's members one by one, marking those that some other version lacks. */
function members(value, values) {
  const [type, content] = unpack(value);
  const others = values.map((other) => new Set(other?.[type]));
  return h("span", { class: "set-members" }, [...content].sort().map((member) => {
    const isShared = others.every((other) => other.has(member));
    return h(isShared ? "span" : "ins", { title: !isShared && "Not in every version" }, showValue({ [type[0]]: member }));
  }));
}

const fact = (name, cells) => h("tr", { class: "fact" }, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell)));

/** `action(sibling, index)` gives what goes at the foot of a column. */
export function siblingsTable(keyNames, siblings, action) {
  const live = siblings.filter((sibling) => sibling.Item);
  const attributes = namesIn(keyNames, siblings).map((name) => {
    const values = live.map(({ Item: item }) => attribute(item, name));
    const differs = !allSame(values);
    return row(name, differs && badge("warning", "differs"), siblings.map(({ Item: item }) => {
      if (!item) return h("span", { class: "muted" }, "deleted");
      const value = attribute(item, name);
      return differs && value && SET_TYPES.has(unpack(value)[0]) ? members(value, values) : shown(value);
    }));
  });
  const element = frame(siblings.map((sibling, index) => title(index) + (sibling.Item ? "" : ", a delete")), [
    attributes,
    fact("Written", siblings.map((sibling) => `${clock(sibling.written_at)} in zone ${sibling.zone}`)),
    fact("Dot", siblings.map((sibling) => h("code", {}, sibling.dot))),
    fact("Version vector", siblings.map((sibling) => h("span", { class: "row" }, sibling.clock.map((text) => h("code", {}, text))))),
    action && may("operator") && fact("Resolve", siblings.map(action)),
  ]);
  element.classList.add("siblings");
  return element;
}
