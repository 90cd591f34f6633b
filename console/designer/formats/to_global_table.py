"""A table with replicas as an AWS::DynamoDB::GlobalTable."""

from console.designer.formats.conforming import split
from console.designer.formats.global_tables import CAPACITY, GLOBAL_PROPERTIES, PER_REPLICA
from console.designer.formats.kept import SIDES, TABLE, Side
from console.designer.formats.members import present
from console.designer.formats.parts import ENCRYPTION, STREAM, Part, Replica, TableParts
from console.designer.formats.scaling import DEFAULT_PERCENT, POLICY
from storeengine.items.types import Document


def to_global_table(parts: TableParts) -> Document:
    """A replica that has no capacity or class of its own gets the design's."""
    properties = parts.properties
    stream = present(**{name: properties.take(STREAM, name) for name in ("ResourcePolicy", "Tags")})
    key = present(KMSMasterKeyId=properties.take(ENCRYPTION, "KMSMasterKeyId"))
    everywhere = present(
        StreamSpecification=present(StreamViewType=stream_view(parts)),
        SSESpecification=present(
            **{name: properties.take(ENCRYPTION, name) for name in ("SSEEnabled", "SSEType")}
        ),
        **{name: parts.shared.take(name) for name in GLOBAL_PROPERTIES},
    )
    shared, home = _divided(parts, properties, TABLE)
    home |= present(ReplicaStreamSpecification=stream, SSESpecification=key)
    indexes = {name: _divided(parts, each, name) for name, each in parts.of_kind("global").items()}
    local = {name: own for name, (_, own) in indexes.items()}
    return (
        shared
        | everywhere
        | present(
            GlobalSecondaryIndexes=[each for each, _ in indexes.values()],
            LocalSecondaryIndexes=[each.take_rest() for each in parts.of_kind("local").values()],
            Replicas=[_replica(parts, each, home, local) for each in parts.replicas],
        )
    )


def stream_view(parts: TableParts) -> str | None:
    """Replication runs on the stream, unless it is strongly consistent."""
    needs_one = parts.replicas[1:] and parts.shared.peek("MultiRegionConsistency") != "STRONG"
    return parts.properties.take(STREAM, "StreamViewType") or ("NEW_AND_OLD_IMAGES" if needs_one else None)


def _replica(parts: TableParts, replica: Replica, home: Document, indexes: dict[str, Document]) -> Document:
    other_mode = (
        "ReadOnDemandThroughputSettings" if parts.table.capacity else "ReadProvisionedThroughputSettings"
    )

    def merged(first: Document, own: Part | None) -> Document:
        given = first if replica is parts.replicas[0] else split(first, ("TableClass", *CAPACITY))[0]
        return given | (own.take_rest(but=[other_mode]) if own else {})

    settings = {name: merged(first, replica.indexes.get(name)) for name, first in indexes.items()}
    listed = [{"IndexName": name, **each} for name, each in settings.items() if each]
    region = {"Region": replica.own.take("Region")}
    return region | merged(home, replica.own) | present(GlobalSecondaryIndexes=listed)


def _divided(parts: TableParts, owner: Part, name: str) -> tuple[Document, Document]:
    """What all replicas of a table or index share, and what the first has of its own."""
    local = present(**{each: owner.take(each) for each in PER_REPLICA})
    capacity: Document = {}
    for side, holder in zip(SIDES, (local, capacity), strict=True):
        cap = f"Max{side}RequestUnits"
        if (most := owner.take("OnDemandThroughput", cap)) is not None:
            holder[f"{side}OnDemandThroughputSettings"] = {cap: most}
        if units := owner.take("ProvisionedThroughput", f"{side}CapacityUnits"):
            scaling = parts.scaling.get((name, side))
            holder[f"{side}ProvisionedThroughputSettings"] = _provision(side, units, scaling)
    return owner.take_rest(but=["ImportSourceSpecification"]) | capacity, local


def _provision(side: Side, units: int, scaling: Part | None) -> Document:
    if scaling is None or not scaling.peek(POLICY):
        # A global table has no fixed write capacity, only bounds that may be equal.
        fixed = {"MinCapacity": units, "MaxCapacity": units, POLICY: {"TargetValue": DEFAULT_PERCENT}}
        return {"ReadCapacityUnits": units} if side == "Read" else {"WriteCapacityAutoScalingSettings": fixed}
    given = scaling.take("MinCapacity"), scaling.take("MaxCapacity")
    least, most = max(units, given[0]), max(units, *given)
    if (least, most) != given or least != units:
        scaling.remark(
            f"A global table starts at its minimum, so {scaling.label} is from {least:,} to {most:,}, "
            f"in place of {units:,} units that scale from {given[0]:,} to {given[1]:,}."
        )
    further = present(**{name: scaling.take(name) for name in ("SeedCapacity", POLICY)})
    return {f"{side}CapacityAutoScalingSettings": {"MinCapacity": least, "MaxCapacity": most, **further}}
