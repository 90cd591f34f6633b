"""The edits that end a partition key in a shard number, and make its readers ask every shard."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from math import ceil
from zlib import crc32

from console.designer.advice.findings import Subject, Use
from console.designer.model.conditions import attributes_in, clauses, quoted, spelled, written_terms
from console.designer.model.design import MAX_ATTRIBUTES, Attribute, Entity, Key, Pattern, Sample, TableDesign
from console.designer.model.edits import Edit
from console.designer.model.specimens import Specimen, key_types
from console.designer.model.tables import key_attributes
from storeengine.items.schema import Index

_MAX_RATE = 1e9
_MAX_COUNT = 10**13


@dataclass(frozen=True, slots=True)
class _Sharding:
    shards: int
    field: str
    old_key: str
    new_key: str
    """Another attribute, unless the old one is made by templates and is the key of nothing else."""
    splits_items: bool
    """An item that is alone under its key, such as a counter, becomes one item in each shard."""

    def extended(self, template: str) -> str:
        return f"{template}#{{{self.field}}}"


def sharded(
    subject: Subject, index: Index | None, specimens: list[Specimen], shards: int
) -> tuple[Edit, ...]:
    """`specimens` share the key. There are no edits if it cannot be changed for them alone."""
    table, names = subject.table, {each.name for each in specimens}
    key = index.keys.partition[-1] if index else subject.definition.keys.partition
    taken = {
        *key_types(subject.definition),
        *(one.name for each in table.entities for one in each.attributes),
    }
    uses = sum(each.name == key.name for each in key_attributes(table))
    is_own = key.type == "S" and uses == 1 + (0 if index else len(subject.definition.local_indexes))
    is_extended = is_own and all(key.name in each.templates for each in specimens)
    if not table.entities or any(len(each.entity.attributes) >= MAX_ATTRIBUTES - 1 for each in specimens):
        return ()
    if not is_extended and any(each.name not in names for each in subject.held_by(index)):
        return ()
    sharding = _Sharding(
        shards,
        _free("shard", taken),
        key.name,
        key.name if is_extended else _free(f"{key.name}Shard", taken),
        index is None and all(each.per_partition(None) <= 1 for each in specimens),
    )
    entities = tuple(_entity(each, sharding) if each.name in names else each for each in table.entities)
    samples = tuple(_sample(each, sharding) if each.entity in names else each for each in table.samples)
    edits = [Edit((*subject.path, "entities"), entities), Edit((*subject.path, "samples"), samples)]
    if not is_extended:
        edits += _rekeyed(subject, table, index, Key(sharding.new_key))
    for use in subject.uses:
        if any(each.name in names for _, each in use.plan.parts):
            pattern = _pattern(use, index, specimens[0], sharding)
            edits += [Edit(use.path, pattern)] if pattern != use.work.pattern else []
    return tuple(edits)


def _free(stem: str, taken: set[str]) -> str:
    return next(name for number in count(1) if (name := f"{stem}{number if number > 1 else ''}") not in taken)


def _rekeyed(subject: Subject, table: TableDesign, index: Index | None, key: Key) -> Iterator[Edit]:
    if index is None:
        yield Edit((*subject.path, "partition_key"), key)
    else:
        old = next(each for each in table.indexes if each.name == index.name).partition_keys
        yield Edit((*subject.path_of(index), "partition_keys"), (*old[:-1], key))


def _entity(entity: Entity, sharding: _Sharding) -> Entity:
    shards = sharding.shards
    shard = Attribute(sharding.field, "S", len(str(shards - 1)), shards, only_in_keys=True)
    template = sharding.extended(entity.keys.get(sharding.old_key) or f"{{{sharding.old_key}}}")
    entity = replace(entity, keys=entity.keys | {sharding.new_key: template})
    if sharding.splits_items:
        # Left open, each attribute would get as many values as there are now items.
        attributes = (replace(each, distinct=each.distinct or entity.count) for each in entity.attributes)
        entity = replace(entity, count=min(entity.count * shards, _MAX_COUNT), attributes=tuple(attributes))
    return replace(entity, attributes=(*entity.attributes, shard))


def _sample(sample: Sample, sharding: _Sharding) -> Sample:
    number = crc32(repr(sample.item).encode()) % sharding.shards
    return replace(sample, item=sample.item | {sharding.field: {"S": str(number)}})


def _pattern(use: Use, index: Index | None, specimen: Specimen, sharding: _Sharding) -> Pattern:
    pattern, shards, source = use.work.pattern, sharding.shards, use.plan.source.index
    is_on_key = source is index or (index is None and source is not None and not source.is_global)
    is_keyed_alike = specimen.partition_template(None) == specimen.partition_template(index)
    shares = (
        replace(each, hottest_percent=each.hottest_percent / shards)
        if index and each.index == index.name
        else each
        for each in pattern.mix.indexes
    )
    pattern = replace(pattern, mix=replace(pattern.mix, indexes=tuple(shares)))
    if pattern.operation == "Scan" or not (is_on_key or (is_keyed_alike and not pattern.is_read)):
        return pattern
    pattern = replace(pattern, hottest_percent=pattern.hottest_percent / shards)
    if pattern.is_read and (pattern.operation == "Query" or sharding.splits_items):
        pattern = replace(pattern, rate=min(pattern.rate * shards, _MAX_RATE))
    if pattern.operation != "Query":
        return pattern
    if term := written_terms(pattern.key_condition).get(sharding.old_key):
        own = f"{spelled(sharding.new_key)} = {quoted(sharding.extended(term.templates[0]))}"
        written = clauses(pattern.key_condition)
        condition = " AND ".join(own if sharding.old_key in attributes_in(each) else each for each in written)
        pattern = replace(pattern, key_condition=condition)
    if sharding.splits_items:
        return pattern
    # The first of all items may all be in one shard, so each is asked for as many as the limit allows.
    is_cut_short = pattern.limit and sum(part.mean for part in pattern.items) >= pattern.limit
    items = []
    for part, each in use.plan.parts:
        mean = min(part.mean, max(part.mean, each.per_partition(source) if is_cut_short else 0) / shards)
        items.append(replace(part, count=ceil(mean), fraction=round(mean - ceil(mean), 6)))
    return replace(pattern, items=tuple(items))
