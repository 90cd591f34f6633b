"""Records as the REST API shows them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import asdict

from console.cluster.catalog import region_list
from console.traffic.log.reading import stored_patterns
from console.traffic.model.causes import Cause
from console.traffic.model.patterns import Pattern
from console.traffic.model.records import Record
from console.traffic.patterns.replies import describe_part, describe_units
from console.traffic.requests.faults import Met, Near, around, met_by
from console.traffic.requests.why import reason, why
from storeengine import sandboxes
from storeengine.items.types import Document


def describe_records(records: Sequence[Record]) -> list[Document]:
    patterns = stored_patterns({record.pattern for record in records})
    faults = around(records)
    return [describe_record(record, patterns.get(record.pattern), faults) for record in records]


def describe_record(record: Record, pattern: Pattern | None, faults: Sequence[Near]) -> Document:
    counts, parts = record.counts, pattern.parts if pattern else ()
    met = met_by(record, parts, faults)
    return {
        "id": record.id,
        "at": datetime.fromtimestamp(record.at, UTC),
        "why": why(record, parts, met),
        "sandbox": sandboxes.current(),
        "region": region_list.name_of(record.region),
        "operation": record.operation,
        "table": next(iter(record.tables), None),
        "tables": record.tables,
        "index": next((part.index for part in parts if part.index), None),
        "queue": record.queue or None,
        "pattern": record.pattern,
        "parts": [describe_part(part) for part in parts],
        "keys": [{"table": table, "Key": key} for table, key in record.keys],
        "key_count": record.key_count,
        "application": record.application or None,
        "access_key": record.access_key or None,
        "invocation": record.invocation or None,
        "attempt": record.attempt,
        "scanned": counts.scanned,
        "returned": counts.returned,
        "request_bytes": counts.request_bytes,
        "reply_bytes": counts.reply_bytes,
        **describe_units(counts),
        "latency_ms": round(record.seconds * 1000, 3),
        "status": record.status,
        "error": record.error or None,
        "cause": record.cause and _describe_cause(record.cause, met),
        "undone": [
            _describe_cause(cause, met)
            | {"parts": [{"place": place, "key": _kept(record, key)} for place, key in cause.parts]}
            for cause in record.undone
        ],
        "faults": [_describe_fault(fault) for fault in met if fault.hit],
        "faults_in_force": [_describe_fault(fault) for fault in met if not fault.hit],
        "replicas": [
            {"node": node, "role": role, "entries_behind": behind if role in ("leader", "follower") else None}
            for node, role, behind in sorted(record.replicas)
        ],
        "stale_ms": round(record.stale_s * 1000, 3) or None,
        "unfed_ms": round(record.unfed_s * 1000, 3) or None,
    }


def _describe_cause(cause: Cause, met: Sequence[Met]) -> Document:
    return {
        "error": cause.code or None,
        "message": cause.message,
        "reason": reason(cause, met),
        "condition": cause.condition or None,
        "limits": [asdict(limit) | {"index": limit.index or None} for limit in cause.limits],
    }


def _describe_fault(fault: Met) -> Document:
    return {"id": fault.id, "kind": fault.kind, "description": fault.description}


def _kept(record: Record, key_place: int | None) -> int | None:
    return key_place if key_place is not None and key_place < len(record.keys) else None
