"""As much of a table as its traffic shows, for one that is gone."""

from collections.abc import Sequence
from dataclasses import replace

from console.designer.model.design import IndexDesign, Key, TableDesign
from console.traffic.designs.drafting.uses import Use
from console.traffic.model.templates import BLANK
from storeengine.capacity.units import READ_BLOCK_BYTES, WRITE_BLOCK_BYTES
from storeengine.items.sizes import MAX_ITEM_BYTES

_GUESSED_COUNT = 1000


def table_shown_by(name: str, uses: Sequence[Use]) -> TableDesign:
    """Keys are taken to be strings, and indexes to be global and to hold whole items."""
    partition, *sort = _keys(uses, "") or [Key("PK")]
    return with_indexes_shown_by(TableDesign(_usable(name), partition, next(iter(sort), None)), uses)


def with_indexes_shown_by(table: TableDesign, uses: Sequence[Use]) -> TableDesign:
    """An index may have been deleted since its traffic."""
    lost = {index for use in uses for index in use.units} - {"", *(each.name for each in table.indexes)}
    indexes = list(table.indexes)
    for name in sorted(lost):
        partition, *sort = _keys(uses, name) or [Key(f"{name}Key")]
        is_local = sort and any(use.first.index == name and use.first.consistent for use in uses)
        indexes.append(IndexDesign(name, "local" if is_local else "global", (partition,), tuple(sort)))
    return replace(table, indexes=tuple(indexes))


def item_bytes(uses: Sequence[Use]) -> float:
    """Of the entity that these touch. Reads tell it best, as a write's bytes may count an item twice."""
    reads = [use for use in uses if use.is_read and use.counts.scanned and use.counts.item_bytes]
    reads = [use for use in reads if use.first.action != "scan" and not use.first.index] or reads
    if reads:
        size = sum(use.counts.item_bytes for use in reads) / sum(use.counts.scanned for use in reads)
        return min(size, MAX_ITEM_BYTES / 2)
    return min(max(map(_bytes_paid_for, uses), default=0), MAX_ITEM_BYTES / 2)


def item_count(uses: Sequence[Use], sharing: int) -> int:
    """Its share of the longest Scan, as one of `sharing` entities, or else the items that were put."""
    scans = [use.counts.scanned / use.calls / sharing for use in uses if use.first.action == "scan"]
    puts = (use.calls * count for use in uses for part, count in use.parts.items() if part.action == "put")
    return round(max(scans, default=0) or sum(puts)) or _GUESSED_COUNT


def _bytes_paid_for(use: Use) -> float:
    """Of an item. The last block is taken to be half full, and a single one says next to nothing."""
    counts, manner = use.counts, 2 if "Transact" in use.operation else 1
    if use.lacks_entries or (use.is_read and not counts.scanned):
        return 0
    if use.is_read:
        blocks = sum(use.units.values()) * use.calls / (manner if use.first.consistent or manner > 1 else 0.5)
        roundings = counts.calls if use.first.action != "get" else sum(counts.parts)
        return (blocks - roundings / 2) * READ_BLOCK_BYTES / counts.scanned if blocks > roundings else 0
    blocks = use.units.get("", 0) / sum(use.parts.values()) / manner
    return (
        (blocks - 0.5) * WRITE_BLOCK_BYTES
        if blocks > 1
        else min(counts.item_bytes / sum(counts.parts), WRITE_BLOCK_BYTES)
    )


def _usable(name: str) -> str:
    """A recording's file has a blank for the part of a name that each run makes up."""
    return name.replace(BLANK, "run")


def _keys(uses: Sequence[Use], index: str) -> list[Key]:
    """The fullest that any request gave."""
    given = (part.key for use in uses for part in use.parts if part.index == index)
    return [Key(name) for name, _, _ in max(given, key=len, default=())]
