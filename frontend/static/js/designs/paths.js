// A design is plain JSON that is never changed in place. A path, such as ["tables", 0, "name"], names a part of it.

import { attribute, isObject } from "../lib/values.js";

export const valueAt = (json, path) => path.reduce(attribute, json);

/** A copy of `json` with `value` at the path. Undefined removes what is there. */
export function withValue(json, [step, ...rest], value) {
  if (step === undefined) return value;
  const child = withValue(attribute(json, step), rest, value);
  if (Array.isArray(json)) return child === undefined ? json.toSpliced(step, 1) : json.toSpliced(step, 1, child);
  return Object.fromEntries(Object.entries({ ...json, [step]: child }).filter(([, each]) => each !== undefined));
}

/** `edits` are the server's: each has a path and a value. */
export const withEdits = (json, edits) => edits.reduce((next, edit) => withValue(next, edit.path, edit.value), json);

export function equal(left, right) {
  if (left === right) return true;
  if (Array.isArray(left) && Array.isArray(right)) return left.length === right.length && left.every((each, place) => equal(each, right[place]));
  if (!isObject(left) || !isObject(right)) return false;
  const names = Object.keys(left);
  return names.length === Object.keys(right).length && names.every((name) => equal(left[name], attribute(right, name)));
}
