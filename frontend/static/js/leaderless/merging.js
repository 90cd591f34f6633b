// Making one item of several siblings, attribute by attribute.

import { choice } from "../lib/fields.js";
import { badge } from "../lib/parts.js";
import { frame, row, shown } from "../lib/side_by_side.js";
import { attribute, SET_TYPES, unpack } from "../lib/values.js";
import { allSame, namesIn, title } from "./siblings.js";

/** Every member of these values, if they are sets of one type. */
function union(values) {
  const present = values.filter(Boolean).map(unpack);
  const [[type]] = present;
  if (!SET_TYPES.has(type) || present.some(([other]) => other !== type)) return undefined;
  return { [type]: [...new Set(present.flatMap(([, members]) => members))] };
}

/** Offers a choice wherever the siblings differ. `merged(formData)` gives the resulting item. */
export function siblingMerger(keyNames, siblings, titleOf = title) {
  const live = [...siblings.entries()].filter(([, sibling]) => sibling.Item);
  const choices = namesIn(keyNames, siblings).map((name) => {
    const values = live.map(([, sibling]) => attribute(sibling.Item, name));
    return { name, values, differs: !allSame(values), joined: allSame(values) ? undefined : union(values) };
  });
  const hasUnions = choices.some((choice) => choice.joined);

  const rows = choices.map(({ name, values, differs, joined }, index) => {
    const option = (value, place) => choice(shown(value), { type: "radio", name: `choice-${index}`, value: place, required: true, checked: place === values.length });
    const cells = values.map(differs ? option : shown);
    return row(name, differs && badge("warning", "differs"), hasUnions ? [...cells, joined && option(joined, values.length)] : cells);
  });
  const merged = (chosen) => Object.fromEntries(choices
    .map(({ name, values, joined }, index) => [name, [...values, joined][chosen.get(`choice-${index}`) ?? 0]])
    .filter(([, value]) => value));
  return { element: frame([...live.map(([index]) => titleOf(index)), ...(hasUnions ? ["All members"] : [])], rows), merged };
}
