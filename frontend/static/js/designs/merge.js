// Three-way comparison of designs. List entries have no ids, so they are recognized by content, name and place.

import { attribute, isObject } from "../lib/values.js";
import { equal } from "./paths.js";

/** What became of each entry of `base` in `side` (undefined if it is gone), and the entries that are new. */
function align(base, side) {
  const free = new Set(side.keys());
  const places = base.map(() => undefined);
  const pair = (matches) => base.forEach((entry, place) => {
    places[place] ??= [...free].find((candidate) => matches(entry, side[candidate], place, candidate));
    free.delete(places[place]);
  });
  pair(equal);
  pair((before, after) => before?.name !== undefined && before.name === after?.name);
  // An entry that was renamed still follows the same neighbour.
  pair((before, _, place, candidate) => isObject(before) && candidate === (place ? places[place - 1] + 1 : 0));
  return { kept: places.map((place) => side[place]), added: [...free].map((place) => side[place]) };
}

const titleOf = (entry, place) => entry?.name || `${place + 1}`;

/**
 * Both sides' changes to `base`. Where they changed the same thing, `choose({trail, mine, theirs})` gives the value;
 * `trail` is the words that lead to it.
 */
export function merge(base, mine, theirs, choose, trail = []) {
  if (equal(base, theirs) || equal(mine, theirs)) return mine;
  if (equal(base, mine)) return theirs;
  const versions = [base, mine, theirs];
  if (versions.every(Array.isArray)) return mergeLists(...versions, choose, trail);
  if (!versions.every(isObject) || isTypedValue(base)) return choose({ trail, mine, theirs });
  return Object.fromEntries(Object.keys({ ...mine, ...theirs })
    .map((name) => [name, merge(...versions.map((version) => attribute(version, name)), choose, [...trail, name])])
    .filter(([, value]) => value !== undefined));
}

/** An attribute value has exactly one type, so two of them cannot be blended. */
const isTypedValue = (json) => /^([SNB]S?|BOOL|NULL|L|M)$/.test(Object.keys(json).join());

function mergeLists(base, mine, theirs, choose, trail) {
  const [ours, others] = [mine, theirs].map((side) => align(base, side));
  const kept = base.map((entry, place) => merge(entry, ours.kept[place], others.kept[place], choose, [...trail, titleOf(entry, place)]));
  const added = others.added.filter((entry) => !ours.added.some((own) => equal(own, entry)));
  return [...kept, ...ours.added, ...added].filter((entry) => entry !== undefined);
}

/** Each smallest part that differs, as {trail, before, after}. */
export function differences(before, after, trail = []) {
  if (equal(before, after)) return [];
  if ([before, after].every((list) => Array.isArray(list) && list.every(isObject))) {
    const { kept, added } = align(before, after);
    return [
      ...before.flatMap((entry, place) => differences(entry, kept[place], [...trail, titleOf(entry, place)])),
      ...added.map((entry) => ({ trail: [...trail, titleOf(entry, after.indexOf(entry))], before: undefined, after: entry })),
    ];
  }
  if (!isObject(before) || !isObject(after) || isTypedValue(before)) return [{ trail, before, after }];
  return Object.keys({ ...before, ...after }).flatMap((name) => differences(attribute(before, name), attribute(after, name), [...trail, name]));
}
