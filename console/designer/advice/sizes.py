"""Advice on the sizes of items and of item collections."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil

from console.designer.advice.findings import Finding, Subject
from console.designer.model.design import Key
from console.designer.model.edits import Edit
from console.designer.model.made_up import possible_size
from console.designer.model.specimens import Specimen
from storeengine.capacity.units import READ_BLOCK_BYTES, WRITE_BLOCK_BYTES, billed_bytes
from storeengine.operations.storage.collection_sizes import GIGABYTE, MAX_COLLECTION_GB
from storeengine.operations.tables.indexes import MAX_GLOBAL_INDEXES

JUST_PAST = 0.1
NEARLY_FULL = 0.7


def steps(subject: Subject) -> Iterator[Finding]:
    """Only where items are rounded one by one. A Query rounds a whole page."""
    for specimen in subject.blueprint.specimens.values():
        size_bytes = specimen.size_in(None)
        works = [use.work for use in subject.uses if any(each is specimen for _, each in use.plan.parts)]
        is_read = any(
            read.index is None and read.size_bytes == size_bytes for work in works for read in work.reads
        )
        blocks = {"read": READ_BLOCK_BYTES} if is_read else {}
        blocks |= {"write": WRITE_BLOCK_BYTES} if any(work.writes for work in works) else {}
        passed = {
            verb: block
            for verb, block in blocks.items()
            if block < size_bytes and 0 < size_bytes % block <= JUST_PAST * block
        }
        if not passed:
            continue
        excess = size_bytes % max(passed.values())
        step_kb = (size_bytes - excess) // WRITE_BLOCK_BYTES
        roundings = " and ".join(
            f"{verb}s to {block // WRITE_BLOCK_BYTES} KB" for verb, block in passed.items()
        )
        yield Finding(
            "size_step",
            "saving",
            subject.entity_path(specimen),
            f"{specimen.name} is {excess:,} bytes past {step_kb} KB",
            f"An item takes {size_bytes:,} bytes, and DynamoDB rounds up {roundings}. Shorter values "
            "or attribute names would save a step each time.",
            *_trimmed(subject, specimen, excess),
        )


def large_collections(subject: Subject) -> Iterator[Finding]:
    """Only a table with a local index has this limit."""
    local_indexes = subject.definition.local_indexes
    totals: defaultdict[str, int] = defaultdict(int)
    for specimen in subject.blueprint.specimens.values() if local_indexes else ():
        entity = specimen.entity
        largest = entity.largest_collection or ceil(entity.count / specimen.partition_count(None))
        size_bytes = billed_bytes(specimen.size_in(None), map(specimen.size_in, local_indexes))
        totals[specimen.partition_template(None)] += largest * size_bytes
    for template, size_bytes in totals.items():
        if (gigabytes := size_bytes / GIGABYTE) < NEARLY_FULL * MAX_COLLECTION_GB:
            continue
        is_possible = len(subject.definition.indexes) <= MAX_GLOBAL_INDEXES
        yield Finding(
            "large_collection",
            "error" if gigabytes >= MAX_COLLECTION_GB else "warning",
            subject.path,
            f"The items under one {template} take {gigabytes:,.1f} GB",
            f"In a table with a local index, one partition key holds {MAX_COLLECTION_GB} GB of items and "
            "entries. Past that, writes to it are refused. Global indexes have no such limit, but neither "
            "read consistently nor fetch from the table.",
            "Make the local indexes global" if is_possible else None,
            tuple(_made_global(subject, subject.table.partition_key)) if is_possible else (),
        )


def _trimmed(subject: Subject, specimen: Specimen, excess: int) -> tuple[str | None, tuple[Edit, ...]]:
    """Takes the bytes from the largest attribute that no key depends on."""
    free = [
        (position, each)
        for position, each in enumerate(specimen.entity.attributes)
        if specimen.attributes.get(each.name) is each and each.name not in specimen.keys
    ]
    for position, each in sorted(free, key=lambda pair: -pair[1].size):
        size = possible_size(each.type, each.size) - excess
        if size > 0 and possible_size(each.type, size) == size:
            path = (*subject.entity_path(specimen), "attributes", position, "size")
            return f"Keep {each.name} to {size:,} bytes", (Edit(path, size),)
    return None, ()


def _made_global(subject: Subject, partition_key: Key) -> Iterator[Edit]:
    for index in subject.definition.local_indexes:
        path = subject.path_of(index)
        yield Edit((*path, "kind"), "global")
        yield Edit((*path, "partition_keys"), (partition_key,))
        yield from (use.edit("consistent", False) for use in subject.readers_of(index))
