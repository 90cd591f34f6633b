"""UpdateTable's ReplicaUpdates, and what DescribeTable says of a global table."""

from storeengine.errors import ValidationError
from storeengine.items.schema import Membership, MemberState, Table
from storeengine.items.types import Document
from storeengine.operations.catalogs.tables import MemberChange
from storeengine.operations.requests.shapes import Choice, ListOf, Shape, Structure, Text
from storeengine.operations.tables.lookup import refuse_while
from storeengine.operations.tables.sharing import replica_of

VERSION = "2019.11.21"

_REGION = Structure({"RegionName": Text(1, 64, required=True)})
_STATUSES: dict[MemberState, str] = {
    "joining": "CREATING",
    "active": "ACTIVE",
    "leaving": "DELETING",
    "parted": "DELETING",
}

MEMBERS: dict[str, Shape] = {
    "ReplicaUpdates": ListOf(Structure({"Create": _REGION, "Update": _REGION, "Delete": _REGION}), 1),
    "GlobalTableWitnessUpdates": ListOf(Structure({"Create": _REGION, "Delete": _REGION}), 1, 1),
    "MultiRegionConsistency": Choice(("EVENTUAL", "STRONG")),
}


def member_change(table: Table, request: Document, region: str, now: float) -> MemberChange:
    refuse_while(table, "CREATING", "UPDATING", "DELETING")
    updates = [
        *(request.get("ReplicaUpdates") or ()),
        *(witnesses := request.get("GlobalTableWitnessUpdates") or ()),
    ]
    joining, leaving = (
        [one[verb]["RegionName"] for one in updates if one.get(verb)] for verb in ("Create", "Delete")
    )
    if region in (*joining, *leaving):
        raise ValidationError("Cannot add or delete the local region through ReplicaUpdates.")
    return MemberChange(
        {name: replica_of(table.definition, now) for name in joining},
        tuple(leaving),
        next((one["Create"]["RegionName"] for one in witnesses if one.get("Create")), None),
        request.get("MultiRegionConsistency") == "STRONG",
    )


def describe_membership(membership: Membership, home_region: str) -> Document:
    named = [(peer.region or home_region, peer) for peer in membership.peers]
    description: Document = {
        "GlobalTableVersion": VERSION,
        "GlobalTableSettingsReplicationMode": "ENABLED_WITH_OVERRIDES",
        "Replicas": [
            {"RegionName": name, "ReplicaStatus": _STATUSES[peer.state]}
            for name, peer in named
            if not peer.is_witness
        ],
    }
    if membership.is_strong:
        description["MultiRegionConsistency"] = "STRONG"
    for name, peer in named:
        if peer.is_witness:
            description["GlobalTableWitnesses"] = [
                {"RegionName": name, "WitnessStatus": _STATUSES[peer.state]}
            ]
    return description
