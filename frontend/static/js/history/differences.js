// What a change did to an item.

import { keys } from "../lib/current_table.js";
import { h } from "../lib/dom.js";
import { badge } from "../lib/parts.js";
import { attribute, attributeNames, same, showValue, visible } from "../lib/values.js";
import { counted } from "../lib/words.js";

const KINDS = {
  added: ["ok", "Added", "plus"],
  changed: ["info", "Changed", "edit"],
  removed: ["error", "Removed", "trash"],
  held: ["neutral", "Oldest value", "stale"],
};

export const changeBadge = (change) => badge(...KINDS[change]);

export const showKey = (key) => keys.map(({ name }, place) => [place > 0 && " / ", showValue(key[name], 100)]);

/** As [path, old value, new value]. It looks into maps that both have. */
function differing(before, after, prefix = "") {
  return attributeNames([], [before, after]).flatMap((name) => {
    const [was, is] = [attribute(before, name), attribute(after, name)];
    if (same(was, is) || (!prefix && keys.some((key) => key.name === name))) return [];
    return was?.M && is?.M ? differing(was.M, is.M, `${prefix}${name}.`) : [[prefix + name, was, is]];
  });
}

/** Either item may be null. */
export function differences(before, after, { lines = Infinity, characters = Infinity } = {}) {
  const all = differing(before, after);
  const line = ([path, was, is]) => h("li", {},
    h("span", { class: "value path" }, visible(path)), " ",
    was && h("del", {}, showValue(was, characters)), was && is && " → ", is && h("ins", {}, showValue(is, characters)));
  return h("ul", { class: "differences" },
    all.slice(0, lines).map(line),
    all.length > lines && h("li", { class: "muted" }, `and ${counted(all.length - lines, "more attribute")}`),
    all.length === 0 && h("li", { class: "muted" }, "It has only its key."));
}
