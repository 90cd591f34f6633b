"""The units that a request consumed of one table, and their shape as ConsumedCapacity."""

from storeengine.capacity.limits import Direction
from storeengine.items.schema import Index
from storeengine.items.types import Document

_SPLIT_MEMBERS = {Direction.READ: "ReadCapacityUnits", Direction.WRITE: "WriteCapacityUnits"}

Charge = tuple[Index | None, Direction, float]


def consumed_capacity(name: str, charges: list[Charge], *, by_index: bool, split: bool) -> Document:
    """Only transactions `split` reads from writes. An index that was not touched is left out."""
    total: Document = {"TableName": name}
    if by_index:
        total["Table"] = {"CapacityUnits": 0.0}
    for index, direction, units in charges:
        parts = [total]
        if by_index and index is None:
            parts.append(total["Table"])
        elif by_index and index is not None:
            kind = "GlobalSecondaryIndexes" if index.is_global else "LocalSecondaryIndexes"
            parts.append(total.setdefault(kind, {}).setdefault(index.name, {}))
        for part in parts:
            for member in ("CapacityUnits", _SPLIT_MEMBERS[direction]) if split else ("CapacityUnits",):
                part[member] = part.get(member, 0.0) + units
    return total
