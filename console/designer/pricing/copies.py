"""What an imported table keeps that bears on its price: replicas, recovery and auto scaling.

A design may hold anything there, and must still get an estimate. So what cannot be read counts as absent.
"""

from typing import Any, get_args

from console.designer.formats.conforming import flag, whole_number
from console.designer.formats.kept import RECOVERY, TABLE
from console.designer.formats.members import as_list, as_map, member, text_in
from console.designer.formats.recovery import recovery_days
from console.designer.formats.scaling import POLICY, target_percent
from console.designer.model.design import TableDesign
from storeengine.capacity.assumptions import MAX_REGIONS, TableClass
from storeengine.capacity.loads import Copy, Scaled

SCHEDULES = "ScheduledActions"
_PRICED_OR_FREE = (
    *(RECOVERY, "Region", "TableClass", "GlobalSecondaryIndexes", "IndexName", "Tags", "ResourcePolicy"),
    *("ReadProvisionedThroughputSettings", "ReadOnDemandThroughputSettings", "DeletionProtectionEnabled"),
    *("SSESpecification", "StreamSpecification", "ReplicaStreamSpecification"),
)


def copies_of(table: TableDesign, index: str | None) -> tuple[Copy, ...]:
    """Of the table or of one of its global indexes, in each Region."""
    scaling = as_map(table.kept.get("scaling")).get(TABLE if index is None else index)
    reads, writes = (
        _scaled(*(member(scaling, side, name) for name in ("least", "most", "target_percent")))
        for side in ("Read", "Write")
    )
    first, *others = as_list(table.kept.get("replicas"))[:MAX_REGIONS] or [{}]
    copies = [Copy(_region(first), None, None, reads, writes, _recovers(table.kept.get("properties")))]
    for replica in others:
        table_class = member(replica, "TableClass")
        own = member(_in_replica(replica, index), "ReadProvisionedThroughputSettings")
        automatic = member(own, "ReadCapacityAutoScalingSettings")
        least, most = (member(automatic, name) for name in ("MinCapacity", "MaxCapacity"))
        units = _units(member(own, "ReadCapacityUnits")) or _units(least)
        copies.append(
            Copy(
                _region(replica),
                table_class if table_class in get_args(TableClass) else None,
                units,
                _scaled(least, most, member(automatic, POLICY, "TargetValue")) if units else reads,
                writes,
                _recovers(replica),
            )
        )
    return tuple(copies)


def left_unpriced(table: TableDesign) -> list[str]:
    """Whatever else it keeps that is switched on, as AWS may charge for it."""
    replicas = as_list(table.kept.get("replicas"))[:MAX_REGIONS]
    holders = [
        table.kept.get("properties"),
        *as_map(table.kept.get("index_properties")).values(),
        *replicas,
        *(index for replica in replicas for index in as_list(member(replica, "GlobalSecondaryIndexes"))),
    ]
    names = [
        name
        for holder in holders
        for name, value in as_map(holder).items()
        if name not in _PRICED_OR_FREE and flag(member(value, "Enabled")) is not False
    ]
    for sides in as_map(table.kept.get("scaling")).values():
        if any(member(each, "target", SCHEDULES) for each in as_map(sides).values()):
            names.append(SCHEDULES)
    return list(dict.fromkeys(names))


def _region(replica: Any) -> str:
    return text_in(member(replica, "Region"))


def _in_replica(replica: Any, index: str | None) -> Any:
    if index is None:
        return replica
    indexes = as_list(member(replica, "GlobalSecondaryIndexes"))
    return next((each for each in indexes if member(each, "IndexName") == index), None)


def _recovers(properties: Any) -> bool:
    return recovery_days(properties) is not None


def _units(value: Any) -> int | None:
    return max(0, whole_number(value) or 0) or None


def _scaled(least: Any, most: Any, target: Any) -> Scaled | None:
    least, most, percent = _units(least), _units(most), target_percent(target)
    if least is None or most is None:
        return None
    # With no policy, nothing raises the capacity past its minimum.
    return Scaled(least, most, percent) if percent else Scaled(least, least, 100)
