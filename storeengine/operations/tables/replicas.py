"""UpdateTable's ReplicaUpdates, and what DescribeTable says of a global table."""

from collections.abc import Mapping, Sequence

from storeengine.errors import ResourceInUseError, ValidationError
from storeengine.items.schema import MemberState, Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.catalogs.tables import MemberChange
from storeengine.operations.plans.leader_only import LeaderOnly
from storeengine.operations.plans.strong_refusals import check_strong
from storeengine.operations.requests.parameters import invalid, table_arn
from storeengine.operations.requests.shapes import Choice, ListOf, Shape, Structure, Text
from storeengine.operations.tables import quotas
from storeengine.operations.tables.lookup import refuse_while
from storeengine.operations.tables.overrides import (
    OVERRIDES,
    applicable,
    describe_overrides,
    has_overrides,
    with_overrides,
)
from storeengine.operations.tables.sharing import replica_of, witness_of

VERSION = "2019.11.21"

_MAX_LISTED_UPDATES = 50
_NAME: dict[str, Shape] = {"RegionName": Text(1, 64, required=True)}
_REGION, _REPLICA = Structure(_NAME), Structure(_NAME | OVERRIDES)
_REPLICAS, _WITNESSES = "ReplicaUpdates", "GlobalTableWitnessUpdates"
_VERBS = {_REPLICAS: ("Create", "Update", "Delete"), _WITNESSES: ("Create", "Delete")}
_NO_ACTIONS = "There are no actions specified in the Replica Update Action of the request."
_FIXED = (
    "Its Regions are fixed. To make it a table of one Region, delete both of the others in one UpdateTable "
    "request."
)
_STATUSES: dict[MemberState, str] = {
    "joining": "CREATING",
    "active": "ACTIVE",
    "leaving": "DELETING",
    "parted": "DELETING",
}

MEMBERS: dict[str, Shape] = {
    _REPLICAS: ListOf(
        Structure({"Create": _REPLICA, "Update": _REPLICA, "Delete": _REGION, "Disassociate": _REGION}),
        1,
        _MAX_LISTED_UPDATES,
    ),
    _WITNESSES: ListOf(Structure({"Create": _REGION, "Delete": _REGION}), 1, 1),
    "MultiRegionConsistency": Choice(("EVENTUAL", "STRONG")),
}


def check_request(request: Document, region: str) -> None:
    """Refuse what is wrong whatever the table is. `region` is the name of the one that was asked."""
    _check_actions(request)
    if region in _named(request, "Create", _WITNESSES):
        raise ValidationError(
            "Cannot add a witness in the same region as an existing replica when creating a global table "
            "with MultiRegionConsistency set to STRONG."
        )
    if region in (*_named(request, "Create"), *_named(request, "Delete")):
        raise ValidationError(
            "Cannot add or delete the local region through ReplicaUpdates. Use CreateTable, DeleteTable, or "
            "UpdateTable as required."
        )
    if not all(map(has_overrides, _named(request, "Update").values())):
        raise ValidationError(_NO_ACTIONS)
    consistency = request.get("MultiRegionConsistency")
    if consistency and (_named(request, "Update") or _named(request, "Delete")):
        raise ValidationError(
            "Only Replica Create actions are supported when MultiRegionConsistency parameter is provided."
        )
    if consistency == "STRONG" and len(_named(request, "Create")) != 2:
        raise ValidationError(
            "Unsupported replica count for global tables with MultiRegionConsistency set to STRONG. Create "
            "two replicas, or one replica and a witness, in one request."
        )


def _check_actions(request: Document) -> None:
    """A Region has one action, which may be repeated."""
    asked: dict[str, tuple[str, Document]] = {}
    for member, verbs in _VERBS.items():
        for update in request.get(member) or ():
            if update.get("Disassociate") is not None:
                raise ValidationError(f"Ringside does not support the Disassociate action of {member}")
            actions = [update[verb] for verb in verbs if update.get(verb) is not None]
            if not actions:
                raise ValidationError(_NO_ACTIONS)
            if len(actions) > 1:
                raise ValidationError(
                    "Update table operation with more than one type of replica actions not allowed."
                )
            if asked.setdefault(actions[0]["RegionName"], (member, update)) != (member, update):
                raise ValidationError(
                    "Cannot target multiple regions with the same action. Give each Region one action."
                )


def member_change(
    table: Table, members: Mapping[str, Table], request: Document, now: float, *, has_items: bool
) -> MemberChange:
    """`members` are by the names of their Regions, and include the table. The request has been checked."""
    own = table.definition
    LeaderOnly.REPLICAS.refuse_on(own)
    refuse_while(table, "CREATING", "UPDATING", "DELETING")
    joining, leaving = _named(request, "Create"), _named(request, "Delete")
    _check_regions(table, members, request)
    is_strong = _is_strong(own, request)
    if is_strong:
        _check_strong_change(own, request, has_items)
    elif request.get(_WITNESSES):
        raise ValidationError(
            "MultiRegionConsistency must be set as STRONG when GlobalTableWitnessUpdates parameter is "
            "present."
        )
    elif len(joining) + len(leaving) > 1:
        raise ValidationError(
            "Update table operation with more than one create or delete replica actions not allowed"
        )
    if joining and any(index.state != "active" for index in own.indexes):
        raise ResourceInUseError(
            "Attempt to change a resource which is still in use: An index is being created or deleted. "
            f"Table: {table.name}"
        )
    for name in leaving:
        if members[name].definition.deletion_protection:
            raise ValidationError(
                f"The replica in {name} cannot be deleted as it is currently protected against deletion. "
                "Disable deletion protection first."
            )
    witness = next(iter(_named(request, "Create", _WITNESSES)), None)
    new = replica_of(own, now, is_strong=is_strong)
    return MemberChange(
        {
            name: witness_of(own)
            if name == witness
            else with_overrides(new, own, applicable(action, own), now)
            for name, action in joining.items()
        },
        tuple(leaving),
        witness,
        is_strong,
        {
            name: _updated(members[name].definition, own, action, now)
            for name, action in _named(request, "Update").items()
        },
    )


def describe_membership(table: Table, peers: Sequence[Table], home_region: str) -> Document:
    """It never lists the Region that answers. `peers` give the overrides, and may lack some."""
    if (membership := table.definition.membership) is None:
        return {}
    description: Document = {
        "GlobalTableVersion": VERSION,
        "GlobalTableSettingsReplicationMode": "ENABLED_WITH_OVERRIDES",
        "Replicas": [],
    }
    if membership.is_strong:
        description["MultiRegionConsistency"] = "STRONG"
    definitions = {one.id: one.definition for one in peers}
    for peer in membership.peers:
        name, status = peer.region or home_region, _STATUSES[peer.state]
        # Whoever sees a replica become ACTIVE may make the next change at once.
        if status == "ACTIVE" and table.committed_version < table.version:
            status = "UPDATING"
        if peer.is_witness:
            status = "CREATING" if status == "UPDATING" else status
            description["GlobalTableWitnesses"] = [{"RegionName": name, "WitnessStatus": status}]
            continue
        replica = {"RegionName": name, "ReplicaStatus": status, "ReplicaArn": table_arn(name, table.name)}
        if definition := definitions.get(peer.table_id):
            replica |= describe_overrides(definition, table.definition, name)
        description["Replicas"].append(replica)
    return description


def _named(request: Document, verb: str, *members: str) -> dict[str, Document]:
    """Its actions of one kind by Region, for replicas and witnesses unless `members` says which."""
    updates = (update for member in members or _VERBS for update in request.get(member) or ())
    verbs = (update.get(verb) for update in updates)
    return {action["RegionName"]: action for action in verbs if action is not None}


def _check_regions(table: Table, members: Mapping[str, Table], request: Document) -> None:
    if _named(request, "Create").keys() & members.keys():
        raise name_taken(table.name)
    if not table.definition.membership and (_named(request, "Update") or _named(request, "Delete")):
        # Terraform looks for these words when it destroys a table whose replicas have gone before it.
        raise ValidationError(
            "Replica specified in the Replica Update or Replica Delete action of the request was not found."
        )
    for member, verbs in ((_REPLICAS, ("Update", "Delete")), (_WITNESSES, ("Delete",))):
        known = {name for name, one in members.items() if one.definition.is_witness == (member == _WITNESSES)}
        asked = {name for verb in verbs for name in _named(request, verb, member)}
        if strangers := sorted(asked - known):
            kind = "witnesses" if member == _WITNESSES else "replicas"
            raise ValidationError(
                f"Update global table operation failed because one or more {kind} were not part of the "
                f"global table. Please retry the request without these {kind}: [{', '.join(strangers)}]."
            )


def name_taken(name: str) -> ValidationError:
    return ValidationError(
        f"Failed to create a the new replica of table with name: '{name}' because one or more replicas "
        "already existed as tables."
    )


def _is_strong(table: TableDefinition, request: Document) -> bool:
    asked = request.get("MultiRegionConsistency")
    if table.membership is None:
        return bool(asked == "STRONG")
    if asked not in (None, "STRONG" if table.is_strong else "EVENTUAL"):
        raise ValidationError("MultiRegionConsistency parameter is unsupported on existing global table")
    return table.is_strong


def _check_strong_change(table: TableDefinition, request: Document, has_items: bool) -> None:
    joining, leaving = _named(request, "Create"), _named(request, "Delete")
    if table.membership is not None:
        if joining:
            raise ValidationError(
                f"Cannot add replicas to a global table with strong MultiRegionConsistency. {_FIXED}"
            )
        if len(leaving) == 1 and any(peer.is_witness for peer in table.membership.peers):
            raise ValidationError(f"Update table delete operation does not include all witnesses. {_FIXED}")
        if len(leaving) == 1:
            raise fixed_members()
        return
    check_strong(table)
    if has_items:
        raise invalid("Only an empty table can be given MultiRegionConsistency STRONG")


def fixed_members() -> ValidationError:
    return ValidationError(
        "Deletion of only one table replica is not supported for global tables with MultiRegionConsistency "
        f"set to STRONG. {_FIXED}"
    )


def _updated(old: TableDefinition, base: TableDefinition, action: Document, now: float) -> TableDefinition:
    new = with_overrides(old, base, action, now)
    if old.throttling != "off":
        quotas.check_rate_of_change(old, new)
    return new
