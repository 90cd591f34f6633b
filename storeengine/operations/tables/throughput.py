"""The capacity of a table or a global index: provisioned, capped on demand, and warm."""

from dataclasses import replace
from typing import TypeVar

from storeengine.capacity.limits import NEW_ON_DEMAND_UNITS, TABLE_QUOTA_UNITS, Direction
from storeengine.errors import LimitExceededError, ValidationError
from storeengine.items.schema import Index, MaxThroughput, TableDefinition, Throughput, ThroughputHistory
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import Choice, Integer, Shape, Structure
from storeengine.operations.tables.quotas import decreases_today

_NO_MAXIMUM = -1
_OUT_OF_BOUNDS_UNITS = 10**12
_NEW_ON_DEMAND = Throughput(NEW_ON_DEMAND_UNITS[Direction.READ], NEW_ON_DEMAND_UNITS[Direction.WRITE])
_UNITS = Integer(minimum=1, required=True)
_CAPS = Structure({"MaxReadRequestUnits": Integer(), "MaxWriteRequestUnits": Integer()})

BILLING_MODE = Choice(("PROVISIONED", "PAY_PER_REQUEST"))
CAPACITY: dict[str, Shape] = {
    "ProvisionedThroughput": Structure({"WriteCapacityUnits": _UNITS, "ReadCapacityUnits": _UNITS}),
    "OnDemandThroughput": _CAPS,
    "WarmThroughput": Structure({"ReadUnitsPerSecond": Integer(), "WriteUnitsPerSecond": Integer()}),
}

_Owner = TypeVar("_Owner", TableDefinition, Index)


def parse_throughput(request: Document, subject: str = "table") -> Throughput | None:
    units = request.get("ProvisionedThroughput")
    if units is None:
        return None
    for member in ("ReadCapacityUnits", "WriteCapacityUnits"):
        if units[member] > _OUT_OF_BOUNDS_UNITS:
            raise ValidationError(f"Given value {units[member]} for {member} is out of bounds")
        _check_quota(member, units[member], subject)
    return Throughput(units["ReadCapacityUnits"], units["WriteCapacityUnits"])


def is_given(member: object) -> bool:
    """A structure with nothing in it counts as absent."""
    if isinstance(member, dict):
        return any(value is not None for value in member.values())
    return member not in (None, [])


def units_on_demand_error() -> ValidationError:
    return invalid(
        "Neither ReadCapacityUnits nor WriteCapacityUnits can be specified when BillingMode is "
        "PAY_PER_REQUEST"
    )


def unchanged_error(subject: str, units: Throughput) -> ValidationError:
    again = "the table" if subject == "table" else subject
    return ValidationError(
        f"The provisioned throughput for the {subject} will not change. The requested value equals the "
        f"current value. Current ReadCapacityUnits provisioned for {again}: {units.read_units}. "
        f"Requested ReadCapacityUnits: {units.read_units}. Current WriteCapacityUnits provisioned for "
        f"{again}: {units.write_units}. Requested WriteCapacityUnits: {units.write_units}. Refer to the "
        "Amazon DynamoDB Developer Guide for current limits and how to request higher limits."
    )


def with_throughput(owner: _Owner, wanted: Throughput | None, now: float) -> _Owner:
    """The table or index with other provisioned units, or on demand if `wanted` is None."""
    old = owner.throughput
    history: ThroughputHistory = owner.history
    if old is not None and wanted is not None:
        if wanted.read_units > old.read_units or wanted.write_units > old.write_units:
            history = replace(history, increased_at=now)
        if wanted.read_units < old.read_units or wanted.write_units < old.write_units:
            history = ThroughputHistory(history.increased_at, (*decreases_today(history, now), now))
    caps = owner.max_throughput if wanted is None else MaxThroughput()
    # What has been warmed stays warm.
    warm = warm_throughput(owner)
    return replace(owner, throughput=wanted, max_throughput=caps, history=history, warm_throughput=warm)


def with_limits(owner: _Owner, request: Document, *, is_new: bool) -> _Owner:
    """The table or index with the request's OnDemandThroughput and WarmThroughput, if it has them."""
    if (caps := request.get("OnDemandThroughput")) is not None:
        owner = replace(owner, max_throughput=_max_throughput(owner, caps, is_new))
    if is_given(request.get("WarmThroughput")):
        owner = replace(owner, warm_throughput=_warmed(owner, request["WarmThroughput"], is_new))
    return owner


def removed_caps(request: Document) -> Document:
    caps = request.get("OnDemandThroughput") or {}
    return {member: _NO_MAXIMUM for member in _CAPS.members if caps.get(member) == _NO_MAXIMUM}


def warm_throughput(owner: TableDefinition | Index) -> Throughput:
    """The most that it has been set up to serve."""
    least = owner.throughput or _NEW_ON_DEMAND
    warm = owner.warm_throughput or least
    return Throughput(max(warm.read_units, least.read_units), max(warm.write_units, least.write_units))


def _max_throughput(owner: TableDefinition | Index, caps: Document, is_new: bool) -> MaxThroughput:
    def cap(member: str, current: int | None) -> int | None:
        units: int | None = caps.get(member)
        if units is None:
            return current
        if owner.throughput is not None:
            mode = "table BillingMode is PROVISIONED." if is_new else "the table BillingMode is PROVISIONED"
            index = f" for index{':' if is_new else ' :'} {owner.name}" if isinstance(owner, Index) else ""
            raise invalid(f"{member} for OnDemandThroughput{index} cannot be specified when {mode}")
        if units == _NO_MAXIMUM and not is_new:
            return None
        if units < 1:
            raise invalid(
                f"Requested {member} for OnDemandThroughput for {_subject(owner)} is outside of valid range"
            )
        _check_quota(member, units, "index" if isinstance(owner, Index) else "table")
        return units

    old = owner.max_throughput
    return MaxThroughput(
        cap("MaxReadRequestUnits", old.read_units), cap("MaxWriteRequestUnits", old.write_units)
    )


def _warmed(owner: TableDefinition | Index, warm: Document, is_new: bool) -> Throughput:
    def raised(member: str, current: int) -> int:
        units: int | None = warm.get(member)
        if units is None:
            return current
        if units < current:
            if not is_new:
                least = "current WarmThroughput, decreasing WarmThroughput is not supported"
            elif owner.throughput is None:
                least = "initial throughput for OnDemand."
            else:
                least = f"{member.removesuffix('UnitsPerSecond')}CapacityUnits of ProvisionedThroughput"
            subject = f"index {owner.name}" if isinstance(owner, Index) else "table"
            raise invalid(f"Requested {member} for WarmThroughput for {subject} is lower than {least}")
        _check_quota(member, units, "index" if isinstance(owner, Index) else "table")
        return units

    old = warm_throughput(owner)
    return Throughput(
        raised("ReadUnitsPerSecond", old.read_units), raised("WriteUnitsPerSecond", old.write_units)
    )


def _subject(owner: TableDefinition | Index) -> str:
    return f"index : {owner.name}" if isinstance(owner, Index) else "table"


def _check_quota(member: str, units: int, subject: str) -> None:
    if units > TABLE_QUOTA_UNITS:
        raise LimitExceededError(
            f"The requested {member}, {units}, is above the per {subject} maximum of {TABLE_QUOTA_UNITS}"
        )
