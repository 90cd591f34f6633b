"""The faults that bear on a request."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import Q

from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.cluster.fault_kinds import Family, kinds_of
from console.cluster.models import Fault
from console.traffic.model.patterns import Part
from console.traffic.model.records import Record
from console.traffic.model.sampling import SLOW_S
from storeengine.items.schema import Table

_UNFELT_PROCESSES = ("web", "worker")


class Met(NamedTuple):
    id: int
    kind: str
    description: str
    hit: bool
    """Otherwise it was only in force at the time, and may be the cause."""


class Near(NamedTuple):
    fault: Fault
    global_tables: frozenset[str]
    """Those whose replication it holds back."""


def around(records: Sequence[Record]) -> list[Near]:
    """All that `met_by` needs for these records."""
    if not records:
        return []
    start, end = min(one.at - one.seconds for one in records), max(one.at for one in records)
    in_force = Q(
        started_at__lte=datetime.fromtimestamp(end, UTC), ends_at__gte=datetime.fromtimestamp(start, UTC)
    )
    hit = Q(id__in={fault_id for record in records for fault_id, _ in record.faults})
    faults = list(Fault.felt().filter(hit | (in_force & ~Q(kind__in=kinds_of(Family.API)))))
    replicas = entries.in_sandbox() if any(fault.family is Family.REGION for fault in faults) else []
    return [Near(fault, _held_back_by(fault, replicas)) for fault in faults]


def _held_back_by(fault: Fault, tables: Sequence[Table]) -> frozenset[str]:
    region = fault.settings["region"] if fault.family is Family.REGION else None
    return frozenset(
        one.name for one in tables if one.definition.membership and region_list.name_of(one.region) == region
    )


def met_by(record: Record, parts: Sequence[Part], faults: Sequence[Near]) -> list[Met]:
    """An API fault leaves its mark on a request. Any other is found by its time."""
    described = {fault.id: str(fault) for fault, _ in faults}
    hits = [
        Met(fault_id, kind, described.get(fault_id, f"{kind} fault"), hit=True)
        for fault_id, kind in dict.fromkeys(record.faults)
    ]
    return hits + [
        Met(fault.id, fault.kind, str(fault), hit=False)
        for fault, global_tables in faults
        if fault.started_at.timestamp() <= record.at
        and fault.ends_at.timestamp() >= record.at - record.seconds
        and (
            _crosses_regions(record, global_tables)
            if fault.family is Family.REGION
            else _may_explain(fault, record, parts)
        )
    ]


def is_slow(record: Record) -> bool:
    return record.seconds >= SLOW_S and record.operation != "ReceiveMessage"


def _crosses_regions(record: Record, global_tables: frozenset[str]) -> bool:
    """A read or a condition may have missed another Region's write. A strong table waits for its peers."""
    was_served = all(kind != "outage" for _, kind in record.faults)
    is_odd = record.replicas or record.error or record.undone or is_slow(record)
    return bool(was_served and is_odd and global_tables.intersection(record.tables))


def _may_explain(fault: Fault, record: Record, parts: Sequence[Part]) -> bool:
    process = fault.settings.get("process")
    if fault.family is Family.API or process in _UNFELT_PROCESSES:
        return False
    causes = [cause for cause in (record.cause, *record.undone) if cause]
    indexes = {(part.table, part.index) for part in parts if part.index and not part.consistent}
    indexes |= {(one.table, one.index) for cause in causes for one in cause.limits if one.cause == "backlog"}
    if fault.kind == "index-lag":
        return (fault.settings["table"], fault.settings["index"]) in indexes
    if process == "engine" and indexes:
        return True
    if fault.kind == "replica-lag" and any(node == fault.node for node, _, _ in record.replicas):
        return True
    has_outage = any(cause.code in ("ServiceUnavailable", "InternalServerError") for cause in causes)
    is_behind = record.unfed_s or (not record.stale_s and any(behind for _, _, behind in record.replicas))
    return bool(has_outage or is_behind or is_slow(record))
