"""What a recording costs on AWS: once, and for a month at a volume."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta, Struct

from console.designer.pricing.reports import report, traffic_usd
from console.traffic.model.seen import Seen
from console.traffic.recordings.files.format import Entry, RecordingFile
from console.traffic.recordings.files.names import steady_name
from console.traffic.recordings.files.wording import describe_entry
from storeengine.capacity.assumptions import Assumptions, TableClass
from storeengine.capacity.bill import MONTH_S, monthly_bill, total_usd
from storeengine.capacity.loads import Load
from storeengine.capacity.prices import Prices
from storeengine.capacity.units import READ_BLOCK_BYTES, WRITE_BLOCK_BYTES, billed_total_bytes, read_units
from storeengine.errors import ValidationError
from storeengine.items.types import Document

MAX_RATE = 1e9
MAX_ITEMS = 10**13
MAX_ITEM_BYTES = 400 << 10

_Rate: TypeAlias = Annotated[float, Meta(ge=0, le=MAX_RATE)]


class Volume(Struct, forbid_unknown_fields=True):
    calls_per_s: _Rate | None = None
    """Shared among the patterns that use units, as their recorded calls are."""
    rates: dict[str, _Rate] = {}
    """Calls a second by the pattern's id, in place of its share."""
    items: dict[str, Annotated[int, Meta(ge=0, le=MAX_ITEMS)]] = {}
    item_bytes: dict[str, Annotated[float, Meta(ge=1, le=MAX_ITEM_BYTES)]] = {}
    """Both are by table."""


@dataclass(frozen=True, slots=True)
class Measured:
    """What a cluster knows of a recording, and a file does not hold."""

    busy_s: int | None = None
    item_bytes: Mapping[str, float] = field(default_factory=dict)
    """The mean, by "table" or "table/index"."""
    classes: Mapping[str, TableClass] = field(default_factory=dict)


def volume_of(given: Mapping[str, object]) -> Volume:
    try:
        return msgspec.convert(given, Volume)
    except msgspec.ValidationError as error:
        raise ValidationError(f"{error}.") from None


def measured_sizes(patterns: Iterable[Seen]) -> dict[str, float]:
    """From the patterns that read one table or index."""
    size_bytes: Counter[str] = Counter()
    items: Counter[str] = Counter()
    for seen in patterns:
        lanes = {f"{steady_name(part.table)}/{part.index}".rstrip("/") for part in seen.pattern.parts}
        if len(lanes) == 1 and all(part.action in ("get", "query", "scan") for part in seen.pattern.parts):
            size_bytes[lane := lanes.pop()] += seen.counts.item_bytes
            items[lane] += seen.counts.scanned
    return {lane: size_bytes[lane] / count for lane, count in items.items() if count and size_bytes[lane]}


def price(file: RecordingFile, volume: Volume, prices: Prices, measured: Measured) -> Document:
    """`monthly_usd` is None if no rate is given or known."""
    tables = sorted(
        {lane.partition("/")[0] for one in file.patterns for lane in one.read_units | one.write_units}
    )
    _refuse_unknown("pattern", volume.rates, [entry.id for entry in file.patterns])
    _refuse_unknown("table", volume.items | volume.item_bytes, tables)
    sizes = _Sizes(file, volume, measured)
    paid_calls = sum(entry.calls or 0 for entry in file.patterns if entry.reads + entry.writes)
    total_rate = volume.calls_per_s
    if total_rate is None and measured.busy_s:
        total_rate = paid_calls / measured.busy_s
    has_rates = total_rate is not None or bool(volume.rates)

    rows, loads, stream_rate, warnings = [], [], 0.0, []
    for entry in file.patterns:
        share = (entry.calls or 0) / paid_calls if entry.reads + entry.writes else 0
        rate = volume.rates.get(entry.id, (total_rate or 0) * share)
        grown = sizes.grown(entry)
        own = _loads(grown, rate / (entry.calls or 1), measured)
        usd = traffic_usd(own, Assumptions(), prices)
        if entry.operation == "GetRecords":
            stream_rate += rate
            usd = total_usd(monthly_bill([], Assumptions(stream_reads_per_s=rate), prices))
        loads += own
        rows.append(
            describe_entry(entry)
            | {
                "run_usd": traffic_usd(_loads(entry, 1 / MONTH_S, measured), Assumptions(), prices),
                "calls_per_s": rate if has_rates else None,
                "units_a_call": (grown.reads + grown.writes) / (entry.calls or 1),
                "monthly_usd": usd if has_rates else None,
            }
        )
        warnings += _gaps(entry, volume, has_share=total_rate is not None) if has_rates else []
    for table, count in volume.items.items():
        stored = billed_total_bytes(round(count * sizes.of(table)), count)
        loads.append(Load(table, storage_bytes=stored, table_class=measured.classes.get(table, "STANDARD")))
    month = report(_summed(loads), Assumptions(stream_reads_per_s=stream_rate), prices)
    warnings += [*sizes.warnings, *month["warnings"], *["The recording is incomplete."] * file.incomplete]
    if any(load.index and load.table in volume.items for load in loads):
        warnings.append("The storage of indexes is left out.")
    return {
        "run_usd": sum(row["run_usd"] for row in rows),
        "calls_per_s": sum(row["calls_per_s"] for row in rows) if has_rates else None,
        "monthly_usd": month["monthly_usd"] if has_rates else None,
        "patterns": sorted(rows, key=lambda row: (-(row["monthly_usd"] or 0), -row["run_usd"])),
        "tables": [{"name": table, "item_bytes": sizes.known(table)} for table in tables],
        "bill": month["bill"],
        "options": month["options"] if has_rates else [],
        "prices": prices.label,
        "warnings": list(dict.fromkeys(warnings)),
    }


class _Sizes:
    def __init__(self, file: RecordingFile, volume: Volume, measured: Measured) -> None:
        self.warnings: list[str] = []
        self._file, self._volume, self._measured = file, volume, measured

    def known(self, lane: str) -> float | None:
        """An index is taken to grow or shrink with the size that is given for its table."""
        table, measured = lane.partition("/")[0], self._measured.item_bytes
        if given := self._volume.item_bytes.get(table):
            return (
                given * min(1, measured[lane] / measured[table])
                if {lane, table} <= measured.keys()
                else given
            )
        return measured.get(lane)

    def of(self, lane: str) -> float:
        if size_bytes := self.known(lane):
            return size_bytes
        bounds = (_most_bytes(entry, lane) for entry in self._file.patterns)
        size_bytes = ceil(min(filter(None, bounds), default=WRITE_BLOCK_BYTES))
        self.warnings.append(
            f"Items of {lane} are taken to have {size_bytes:,} bytes, which is a guess from their units. "
            "Give their size for a closer price."
        )
        return size_bytes

    def grown(self, entry: Entry) -> Entry:
        """Each Scan that went to the end reads all of the table that it is priced for."""
        part = entry.parts[0]
        if not (entry.whole_scans and part.table in self._volume.items):
            return entry
        lane = f"{part.table}/{part.index}".rstrip("/")
        whole = read_units(round(self._volume.items[part.table] * self.of(lane)), consistent=part.consistent)
        return msgspec.structs.replace(entry, read_units={lane: entry.whole_scans * whole})


def _most_bytes(entry: Entry, lane: str) -> float | None:
    """The largest mean size of item that the entry's units allow."""
    part = entry.parts[0]
    if entry.scanned and entry.read_units.keys() == {lane}:
        return entry.reads * READ_BLOCK_BYTES * (1 if part.consistent else 2) / entry.scanned
    if entry.calls and entry.operation in ("PutItem", "UpdateItem") and part.table == lane:
        return entry.write_units.get(lane, 0) * WRITE_BLOCK_BYTES / entry.calls
    return None


def _loads(entry: Entry, runs_per_s: float, measured: Measured) -> list[Load]:
    return [
        Load(
            table := lane.partition("/")[0],
            lane.partition("/")[2] or None,
            entry.read_units.get(lane, 0) * runs_per_s,
            entry.write_units.get(lane, 0) * runs_per_s,
            table_class=measured.classes.get(table, "STANDARD"),
        )
        for lane in entry.read_units | entry.write_units
    ]


def _summed(loads: Iterable[Load]) -> list[Load]:
    groups: defaultdict[tuple[str, str | None], list[Load]] = defaultdict(list)
    for load in loads:
        groups[load.table, load.index].append(load)
    return [
        replace(
            group[0],
            read_units=sum(load.read_units for load in group),
            write_units=sum(load.write_units for load in group),
            storage_bytes=sum(load.storage_bytes for load in group),
        )
        for group in groups.values()
    ]


def _gaps(entry: Entry, volume: Volume, *, has_share: bool) -> list[str]:
    gaps, table = [], entry.parts[0].table
    if entry.whole_scans and table not in volume.items:
        gaps.append(f"A Scan of {table} is priced at the recorded size. Give the table's number of items.")
    if entry.id not in volume.rates:
        if entry.operation == "GetRecords":
            gaps.append("Stream reads are left out. Give GetRecords a rate of its own.")
        elif entry.reads + entry.writes and not has_share:
            gaps.append("Patterns without a rate are left out. Give a total too.")
    if entry.parts[0].queue:
        gaps.append("Queues are not priced.")
    return gaps


def _refuse_unknown(noun: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            there = f" It has {', '.join(known)!s:.300}." if known else ""
            raise ValidationError(f"The recording has no {noun} {name!r:.80}.{there}")
