"""The replicas that a design asks for, as UpdateTable requests. Nothing here writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from time import time

from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries, members
from console.designer.formats.kept import kept_of
from console.designer.formats.members import as_list, member, present
from console.designer.model.design import TableDesign
from storeengine import regions
from storeengine.errors import RequestError
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.tables.overrides import describe_overrides, with_overrides
from storeengine.operations.tables.replicas import member_change, name_taken
from storeengine.operations.tables.updates import UPDATE_TABLE, check_replica_update


@dataclass(frozen=True, slots=True)
class ReplicaCall:
    text: str
    request: Document


@dataclass(frozen=True, slots=True)
class ReplicaPlan:
    """It removes no replica. One in a Region that the cluster lacks is left out, with a note."""

    calls: tuple[ReplicaCall, ...] = ()
    notes: tuple[str, ...] = ()


def plan_replicas(design: TableDesign, live: Table | None) -> ReplicaPlan:
    """Without `live`, for a table that has just been created."""
    kept, known = kept_of(design), region_list.names()
    wanted = _others(kept.replicas)
    witnesses = [
        str(member(one, "Region")) for one in as_list(kept.global_properties.get("GlobalTableWitnesses"))
    ]
    is_strong = kept.global_properties.get("MultiRegionConsistency") == "STRONG"
    peers = _peers(live) if live else {}
    missing = [name for name in (*wanted, *witnesses) if name not in known]
    notes = [f"The cluster has no Region {name}, so nothing is deployed there." for name in missing]
    notes += [
        f"The replica in {name} is not in the design, and stays."
        for name in peers
        if name not in (*wanted, *witnesses)
    ]
    actions = {name: _action(name, one, design) for name, one in wanted.items() if name in known}
    calls = [
        ReplicaCall(f"Set the overrides of the replica in {name}.", {"ReplicaUpdates": [{"Update": action}]})
        for name, action in actions.items()
        if name in peers and not _has(peers[name].definition, action)
    ]
    new = {name: {"Create": action} for name, action in actions.items() if name not in peers}
    if live and peers and wanted and live.definition.is_strong != is_strong:
        notes.append("Its consistency differs from the design's, and cannot change while it has replicas.")
    elif not is_strong:
        calls += [
            ReplicaCall(f"Add a replica in {name}.", {"ReplicaUpdates": [one]}) for name, one in new.items()
        ]
    elif missing:
        notes.append("Strong consistency takes all three Regions, so it gets no replica.")
    elif new:
        request = _all_at_once("Create", list(new.values()), witnesses) | {"MultiRegionConsistency": "STRONG"}
        calls.append(
            ReplicaCall(f"Add {' and '.join([*new, *witnesses])}, with strong consistency.", request)
        )
    return ReplicaPlan(tuple(calls), tuple(notes))


def removals(live: Table) -> list[ReplicaCall]:
    """What makes it a table of one Region, so that it can be deleted and made again."""
    peers = _peers(live)
    deletes = {
        name: {"Delete": {"RegionName": name}} for name, one in peers.items() if not one.definition.is_witness
    }
    if live.definition.is_strong:
        request = _all_at_once("Delete", list(deletes.values()), list(peers.keys() - deletes.keys()))
        return [ReplicaCall(f"Delete it in {' and '.join(peers)}, with its items.", request)]
    return [
        ReplicaCall(f"Delete the replica in {name}, with its items.", {"ReplicaUpdates": [delete]})
        for name, delete in deletes.items()
    ]


def refusals(
    calls: Sequence[ReplicaCall], table: Table, live: Table | None, *, has_items: bool
) -> Iterator[str]:
    """Tries each on `table`, with the engine's own checks. It is what the deploy makes of `live`."""
    here, own = region_list.name_of(regions.current()), _peers(live) if live else {}
    taken = {region_list.name_of(one.region) for one in entries.in_every_region(table.name)} - own.keys()
    # By then the peers have followed the table's changes.
    group = {
        name: replace(
            peer,
            definition=replace(
                table.definition,
                membership=peer.definition.membership,
                deletion_protection=peer.definition.deletion_protection,
            ),
        )
        for name, peer in own.items()
        if table.definition.membership
    }
    for call in calls:
        try:
            UPDATE_TABLE.validate(call.request)
            check_replica_update(call.request, here)
            change = member_change(table, group | {here: table}, call.request, time(), has_items=has_items)
            if taken & change.joining.keys():
                raise name_taken(table.name)
        except RequestError as error:
            doing, reason = call.text.removesuffix("."), error.message.removesuffix(".")
            yield f"{table.name} would refuse “{doing}”. {reason}."


def _peers(live: Table) -> dict[str, Table]:
    return {region_list.name_of(peer.region): peer for peer in members.peers_of(live)}


def _others(replicas: list[Document]) -> dict[str, Document]:
    """The first stands for the Region of the deploy, unless the design names that Region."""
    here = region_list.name_of(regions.current())
    listed = replicas if any(one.get("Region") == here for one in replicas) else replicas[1:]
    return {name: one for one in listed if isinstance(name := one.get("Region"), str) and name != here}


def _action(name: str, replica: Document, design: TableDesign) -> Document:
    def reads(owner: Document) -> Document:
        mode, units = (
            ("Provisioned", "ReadCapacityUnits") if design.capacity else ("OnDemand", "MaxReadRequestUnits")
        )
        value = member(owner, f"Read{mode}ThroughputSettings", units)
        return {f"{mode}ThroughputOverride": {units: value}} if isinstance(value, int) else {}

    names = {index.name for index in design.indexes}
    indexes = [
        {"IndexName": index_name, **reads(one)}
        for one in as_list(replica.get("GlobalSecondaryIndexes"))
        if reads(one) and (index_name := str(member(one, "IndexName"))) in names
    ]
    table_class = replica.get("TableClass")
    return {"RegionName": name, **reads(replica)} | present(
        TableClassOverride=table_class if isinstance(table_class, str) else None,
        GlobalSecondaryIndexes=indexes,
    )


def _has(replica: TableDefinition, action: Document) -> bool:
    try:
        overridden = with_overrides(replica, replica, action, time())
    except RequestError:
        # It has yet to follow the table to another billing mode, or to a new index.
        return False
    return describe_overrides(overridden, replica, "") == describe_overrides(replica, replica, "")


def _all_at_once(verb: str, updates: list[Document], witnesses: list[str]) -> Document:
    return {"ReplicaUpdates": updates} | present(
        GlobalTableWitnessUpdates=[{verb: {"RegionName": name}} for name in witnesses]
    )
