// Renaming a part of a design, so that whatever refers to it follows. Each gives the next design.

import { PLACEHOLDER, entityOf, firstTemplates, freeLabel, keyNames, labelIn, namesIn, placeholdersIn, spelled, tablePlaceOf } from "./model.js";
import { equal, valueAt, withValue } from "./paths.js";

// Quoted text and placeholders come first, so that a name inside one is passed over.
const WORDS = /"[^"]*"|'[^']*'|\{[^{}]*\}|`([^`]+)`|[\p{L}\p{N}_][\p{L}\p{N}_#-]*/gu;
const UNNAMED_LABEL = /^ENTITY\d*(_\d+)?$/;

const mapEntries = (json, transform) => Object.fromEntries(Object.entries(json).map(transform));

/** `follow(table, swap)` and `followPattern(pattern, swap)` give changes. A name that is empty or ambiguous is not followed. */
function rename(design, path, name, rivals, { follow, followPattern }) {
  const old = valueAt(design, path);
  const next = withValue(design, path, name);
  if (!old || !name || rivals.includes(name) || rivals.filter((rival) => rival === old).length > 1) return next;
  const swap = (each) => (each === old ? name : each);
  const [, place] = path;
  const table = next.tables[place];
  const patterns = next.patterns.map((pattern) => (tablePlaceOf(design, pattern) === place ? { ...pattern, ...followPattern(pattern, swap) } : pattern));
  return { ...withValue(next, ["tables", place], { ...table, ...follow?.(table, swap) }), patterns };
}

const siblings = (design, path) => valueAt(design, path.slice(0, -2)).map((each) => each.name);
const swapWords = (expression, swap) => expression.replace(WORDS, (word, name = word) => (swap(name) === name ? word : spelled(swap(name))));
const swapMembers = (json, swap) => mapEntries(json, ([name, value]) => [swap(name), value]);
const withShares = ({ mix }, changes) => ({ ...mix, indexes: mix.indexes.map((share) => ({ ...share, ...changes(share) })) });
const swapInSample = (sample, swap) => ({ ...sample, item: swapMembers(sample.item, swap) });

export const renameTable = (path) => (design, name) =>
  rename(design, path, name, siblings(design, path), { followPattern: (pattern, swap) => ({ table: swap(pattern.table) }) });

export const renameIndex = (path) => (design, name) =>
  rename(design, path, name, siblings(design, path), { followPattern: (pattern, swap) => ({ index: swap(pattern.index), mix: withShares(pattern, (share) => ({ index: swap(share.index) })) }) });

/** The label that should follow the entity's name: one from before it had a name, or a first one that nothing relies on. */
function followingLabel(table, entity, others, patterns) {
  const labels = Object.values(entity.keys).map(labelIn);
  const unnamed = labels.find((label) => UNNAMED_LABEL.test(label));
  if (unnamed) return unnamed;
  const label = freeLabel(entity.name, others);
  const [attribute] = Object.values(entity.keys).flatMap(placeholdersIn);
  const isUntouched = equal(entity.keys, firstTemplates(table, label, attribute));
  return isUntouched && !patterns.some((pattern) => pattern.key_condition.includes(label)) ? label : undefined;
}

function relabelled(design, [, place, , position], name) {
  const table = design.tables[place];
  const [entity, others] = [table.entities[position], table.entities.toSpliced(position, 1)];
  const isHere = (pattern) => tablePlaceOf(design, pattern) === place;
  const old = followingLabel(table, entity, others, design.patterns.filter(isHere));
  if (!old || !name) return design;
  const swap = (text) => text.replace(new RegExp(`(?<=^|["'])${old}(?=[#"']|$)`, "gu"), freeLabel(name, others));
  const patterns = design.patterns.map((pattern) =>
    (isHere(pattern) && entityOf(table, pattern.items[0]) === entity ? { ...pattern, key_condition: swap(pattern.key_condition) } : pattern));
  return { ...withValue(design, ["tables", place, "entities", position, "keys"], mapEntries(entity.keys, ([key, template]) => [key, swap(template)])), patterns };
}

export const renameEntity = (path) => (design, name) => rename(relabelled(design, path, name), path, name, siblings(design, path), {
  follow: (table, swap) => ({
    entities: table.entities.map((entity) => ({ ...entity, variant_of: swap(entity.variant_of) })),
    samples: table.samples.map((sample) => ({ ...sample, entity: swap(sample.entity) })),
  }),
  followPattern: (pattern, swap) => ({ items: pattern.items.map((part) => ({ ...part, entity: swap(part.entity) })) }),
});

/** A key that names an entity's attribute is being pointed elsewhere, not renamed. */
export const renameKey = (path) => (design, name) => {
  const table = design.tables[path[1]];
  const attributes = namesIn(table.entities);
  if (attributes.includes(valueAt(design, path))) return withValue(design, path, name);
  const rivals = [...attributes, ...keyNames(table), ...table.indexes.flatMap((index) => keyNames(table, index).slice(index.kind === "local" ? 1 : 0))];
  return rename(design, path, name, rivals, {
    follow: ({ entities, samples }, swap) => ({
      entities: entities.map((entity) => ({ ...entity, keys: swapMembers(entity.keys, swap) })),
      samples: samples.map((sample) => swapInSample(sample, swap)),
    }),
    followPattern: (pattern, swap) => ({ key_condition: swapWords(pattern.key_condition, swap) }),
  });
};

export const renameAttribute = (path) => (design, name) => {
  const [, place, , entityPlace] = path;
  const { entities } = design.tables[place];
  const owner = entities[entityPlace];
  // Where another entity has the name too, what belongs to the whole table still means that one.
  const isShared = namesIn(entities.toSpliced(entityPlace, 1)).includes(valueAt(design, path));
  const isOwn = (part) => (part.entity || entities[0].name) === owner.name;
  const swapPlaceholders = (text, swap) => text.replace(PLACEHOLDER, (_, inner, padding = "") => `{${swap(inner)}${padding}}`);
  const swapKeys = (keys, swap) => keys.map((key) => ({ ...key, name: swap(key.name) }));
  return rename(design, path, name, siblings(design, path), {
    follow: (table, swap) => ({
      entities: withValue(table.entities, [entityPlace, "keys"], mapEntries(owner.keys, ([key, template]) => [key, swapPlaceholders(template, swap)])),
      samples: table.samples.map((sample) => (isOwn(sample) ? swapInSample(sample, swap) : sample)),
      ...(!isShared && {
        partition_key: swapKeys([table.partition_key], swap)[0],
        sort_key: table.sort_key && swapKeys([table.sort_key], swap)[0],
        ttl_attribute: swap(table.ttl_attribute),
        indexes: table.indexes.map((index) =>
          ({ ...index, partition_keys: swapKeys(index.partition_keys, swap), sort_keys: swapKeys(index.sort_keys, swap), included: index.included.map(swap) })),
      }),
    }),
    followPattern: (pattern, swap) => pattern.items.every(isOwn) && {
      key_condition: swapPlaceholders(isShared ? pattern.key_condition : swapWords(pattern.key_condition, swap), swap),
      filter: swapPlaceholders(swapWords(pattern.filter, swap), swap),
      attributes: pattern.attributes.map(swap),
      removes: pattern.removes.map(swap),
      parameters: swapMembers(pattern.parameters, swap),
      ...(!isShared && { mix: withShares(pattern, (share) => ({ included: share.included.map(swap) })) }),
    },
  });
};
