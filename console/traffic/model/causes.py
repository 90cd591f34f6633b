"""Why a request, or some of its parts, failed. These types are stored in records."""

from typing import Any

from msgspec import Struct

from console.traffic.model.messages import without_values
from console.traffic.model.parts import part_of
from storeengine.capacity import limits
from storeengine.capacity.lanes import Shortage
from storeengine.errors import (
    ConditionFailedError,
    MissingTableError,
    RequestError,
    ThrottledError,
    TransactionCancelledError,
)
from storeengine.items.indexes import partition_values
from storeengine.items.types import Item
from storeengine.traces import Trace
from storeengine.wire.sqs.errors import code_of


class Limit(Struct, omit_defaults=True):
    """One that throttled."""

    cause: limits.Cause
    direction: limits.Direction
    table: str
    index: str = ""
    units: float | None = None
    """A second."""
    hot_key: Item | None = None


class Cause(Struct, omit_defaults=True):
    code: str
    message: str
    limits: list[Limit] = []
    condition: str = ""
    """The one that did not hold."""
    missing_table: str = ""
    parts: list[tuple[int, int | None]] = []
    """Each part that failed so: its place in the request and, if it has a key, its place among those."""


def cause_of(error: RequestError, trace: Trace) -> Cause:
    """Of the request as a whole."""
    return _cause(error, next(iter(trace.planned.values())) if len(trace.planned) == 1 else None)


def undone_in(trace: Trace) -> list[Cause]:
    undone = trace.undone
    if isinstance(trace.failure, TransactionCancelledError):
        errors, specs = trace.failure.causes, [spec for spec, _ in trace.planned.values()]
        # If some parts did not fit their tables, they are the ones at fault, and have no plans.
        if len(specs) != len(errors):
            specs = [None] * len(errors)
        undone = tuple((place, specs[place], error) for place, error in enumerate(errors) if error)
    key_places = {identity: place for place, identity in enumerate(trace.planned)}
    causes: list[Cause] = []
    parts: list[list[tuple[int, int | None]]] = []
    for place, spec, error in undone:
        cause = _cause(error, trace.planned.get(id(spec)))
        if cause not in causes:
            causes.append(cause)
            parts.append([])
        parts[causes.index(cause)].append((place, key_places.get(id(spec))))
    for cause, its_parts in zip(causes, parts, strict=True):
        cause.parts = its_parts
    return causes


def _cause(error: RequestError, planned: tuple[Any, Any] | None) -> Cause:
    # A batch's own reason for leaving keys out of a full reply is no error of DynamoDB's.
    cause = Cause(code_of(error) if hasattr(error, "code") else "", without_values(error.message))
    if isinstance(error, ThrottledError):
        cause.limits = [_limit(shortage) for shortage in error.shortages]
    elif isinstance(error, MissingTableError):
        cause.missing_table = error.table
    elif isinstance(error, ConditionFailedError) and planned:
        cause.condition = part_of(*planned).condition
    return cause


def _limit(shortage: Shortage) -> Limit:
    lane, cause = shortage.lane, shortage.cause
    index = lane.index.name if lane.index else ""
    limit = Limit(cause, lane.id.direction, lane.table.name, index, lane.units_for(cause))
    if cause is limits.Cause.HOT_KEY and shortage.partition is not None:
        limit.hot_key = partition_values(lane.table.definition.keys, lane.index, shortage.partition)
    return limit
