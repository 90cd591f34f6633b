// Writes that never overwrite what the user has not seen. A version is {key, item, context}, with no item if absent.

import { call, keyOf, replication } from "../lib/current_table.js";
import { attribute, attributeNames, same } from "../lib/values.js";

/** Another writer changed or deleted the item. */
export class Changed extends Error {
  constructor(stored) {
    super("Another writer changed this item.");
    this.stored = stored;
  }
}

/** The key belongs to another item. */
export class KeyTaken extends Error {
  constructor(stored) {
    super("An item with this key already exists. Nothing was saved.");
    this.stored = stored;
  }
}

// The context of a copy whose original could not be removed, so that saving again finishes the move.
let unfinishedCopy;

const version = (key, reply) => ({ key, item: reply.versions[0]?.Item, context: reply.context, siblings: reply.siblings, isSplit: reply.versions.length > 1 });

export const load = async (key) => version(key, await call("get", { Key: key, ConsistentRead: true }));

async function guarded(verb, body, seen, Conflict) {
  try {
    return (await call(verb, { ...body, context: seen.context })).context;
  } catch (error) {
    throw error.status === 409 ? new Conflict(version(seen.key, error.body)) : error;
  }
}

export const remove = (seen) => guarded("delete", { Key: seen.key }, seen, Changed);

/** No context may be taken over from several versions that the user has not seen. They stay, as siblings. */
async function checkUnchanged(seen) {
  const stored = await load(seen.key);
  if (stored.context !== seen.context && !stored.isSplit) throw new Changed(stored);
}

/** Write the changed attributes alone, if they still hold what was seen. Unlike expressions, these members take any number. */
async function update(seen, item) {
  const isKey = (name) => Object.hasOwn(seen.key, name);
  const names = attributeNames([], [seen.item, item]).filter((name) => isKey(name) || !same(attribute(seen.item, name), attribute(item, name)));
  const members = (from, chosen, absent) => Object.fromEntries(chosen.map((name) => [name, attribute(from, name) ? { Value: from[name] } : absent]));
  const changes = members(item, names.filter((name) => !isKey(name)), { Action: "DELETE" });
  try {
    await call("update", { Key: seen.key, AttributeUpdates: changes, Expected: members(seen.item, names, { Exists: false }) });
  } catch (error) {
    throw error.status === 409 ? new Changed(await load(seen.key)) : error;
  }
  return { ...seen, item };
}

export async function replace(seen, item) {
  // A leaderless table has no conditions, and refuses no context.
  if (replication) await checkUnchanged(seen);
  else if (seen.item) return update(seen, item);
  return { key: seen.key, item, context: await guarded("put", { Item: item }, seen, Changed) };
}

export async function add(item) {
  const target = await load(keyOf(item));
  if (target.item && target.context !== unfinishedCopy) throw new KeyTaken(target);
  return { key: target.key, item, context: await guarded("put", { Item: item }, target, KeyTaken) };
}

/**
 * Whether saving `item` would give it another key. The server decides, as 1.0 and 1 are the same number.
 * Throws if that move is already bound to fail.
 */
export async function changesKey(seen, item) {
  const key = keyOf(item);
  if (same({ M: key }, { M: seen.key })) return false;
  const [before, after] = await Promise.all([load(seen.key), load(key)]);
  if (before.context === after.context) return false;
  if (after.item && after.context !== unfinishedCopy) throw new KeyTaken(after);
  return true;
}

/** Copy, then remove the original. In this order no failure can lose the item; a refusal takes the copy back. */
export async function move(seen, item) {
  if (!unfinishedCopy) await checkUnchanged(seen);
  const copy = await add(item);
  unfinishedCopy = copy.context;
  try {
    await remove(seen);
  } catch (error) {
    // An earlier attempt whose answer was lost may have removed it.
    const isGone = error instanceof Changed && !error.stored.item;
    if (!isGone) {
      if (error instanceof Changed && (await remove(copy).catch(() => false))) throw error;
      throw new Error(`The item is stored under its new key, but the old one may still exist. ${error.message} Save again to finish.`);
    }
  }
  unfinishedCopy = undefined;
  return copy;
}
