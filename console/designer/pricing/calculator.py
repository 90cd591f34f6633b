"""The bill of one kind of item, with no design."""

from dataclasses import dataclass, replace

from console.data.transfers.formats.plain import from_plain, parse_json
from console.designer.pricing.reports import pattern_row, report, traffic_usd, units_of
from storeengine.capacity import calls
from storeengine.capacity.assumptions import Assumptions
from storeengine.capacity.limits import Direction
from storeengine.capacity.loads import Load
from storeengine.capacity.prices import Prices
from storeengine.capacity.units import billed_bytes, write_units
from storeengine.errors import ValidationError
from storeengine.items.sizes import MAX_ITEM_BYTES, item_size
from storeengine.items.types import Document
from storeengine.items.values import TYPES, parse_item
from storeengine.operations.queries.page_reader import MAX_PAGE_BYTES

CONSISTENCIES = ("eventual", "strong", "transactional")

_TABLE = "Table"


@dataclass(frozen=True, slots=True)
class Workload:
    item_bytes: int
    item_count: int = 0
    reads_per_s: float = 0
    items_per_read: int = 1
    consistency: str = "eventual"
    writes_per_s: float = 0
    transactional_writes: bool = False
    expiries_per_s: float = 0
    global_indexes: int = 0
    entry_bytes: int | None = None


def calculate(workload: Workload, assumptions: Assumptions, prices: Prices) -> Document:
    size, count, rate = workload.item_bytes, workload.item_count, workload.writes_per_s
    entry_bytes = workload.entry_bytes or size
    if entry_bytes > size:
        raise ValidationError(
            f"An index entry of {entry_bytes:,} B cannot be larger than its item, {size:,} B."
        )
    reads = _read_steps(workload)
    write = calls.item_writes("an item", 0, size, 1, transactional=workload.transactional_writes)
    entries = [
        calls.entry_writes(f"Index {number + 1}", 0, entry_bytes, 1, moves=False)
        for number in range(workload.global_indexes)
    ]
    reading = Load(_TABLE, read_units=units_of(reads, Direction.READ) * workload.reads_per_s)
    table, *indexes = writing = [Load(_TABLE, step.index, 0, step.units * rate) for step in (write, *entries)]
    loads = [
        replace(
            table, read_units=reading.read_units, storage_bytes=count * billed_bytes(size), item_count=count
        ),
        *(replace(index, storage_bytes=count * billed_bytes(entry_bytes)) for index in indexes),
    ]
    # Time to live deletes an item's index entries too.
    loads = [
        replace(load, expiry_units=units * workload.expiries_per_s)
        for load, units in zip(loads, (write_units(size), *(step.units for step in entries)), strict=True)
    ]
    patterns = [
        pattern_row(
            "Reads", _TABLE, workload.reads_per_s, reads, traffic_usd([reading], assumptions, prices)
        ),
        pattern_row("Writes", _TABLE, rate, [write, *entries], traffic_usd(writing, assumptions, prices)),
    ]
    return {**report(loads, assumptions, prices), "patterns": patterns, "item_bytes": size}


def pasted_size(text: str) -> int:
    """Of an item in DynamoDB's JSON, alone or as GetItem returns it, or else in plain JSON."""
    record = parse_json(text)
    if not isinstance(record, dict) or not record:
        raise ValidationError("An item is a JSON object with at least one attribute.")
    if record.keys() == {"Item"} and _is_typed(record["Item"]):
        record = record["Item"]
    item = record if _is_typed(record) else {name: from_plain(plain) for name, plain in record.items()}
    size_bytes = item_size(parse_item(item))
    if size_bytes > MAX_ITEM_BYTES:
        raise ValidationError(f"The item has {size_bytes:,} bytes. DynamoDB takes up to {MAX_ITEM_BYTES:,}.")
    return size_bytes


def _is_typed(record: object) -> bool:
    values = record.values() if isinstance(record, dict) and record else [None]
    return all(isinstance(value, dict) and len(value) == 1 and value.keys() <= TYPES for value in values)


def _read_steps(workload: Workload) -> list[calls.Step]:
    size, count = workload.item_bytes, workload.items_per_read
    consistent, transactional = workload.consistency != "eventual", workload.consistency == "transactional"
    if count == 1 or transactional:
        return [calls.reads("an item", None, size, count, consistent=consistent, transactional=transactional)]
    per_page = -(-MAX_PAGE_BYTES // size)
    full_pages, rest = divmod(count, per_page)
    return [
        calls.reads(f"a page of {items:,} items", None, size * items, pages, consistent=consistent)
        for items, pages in ((per_page, full_pages), (rest, 1))
        if items and pages
    ]
