"""Changes that touch all the members of a global table. Each is one transaction, which locks them all."""

import math
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import TypeAlias

from django.db import transaction

from console.cluster import events
from console.cluster.catalog import region_list
from console.cluster.catalog.backups import entries as backups
from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from storeengine import regions
from storeengine.errors import ValidationError
from storeengine.items import memberships
from storeengine.items.schema import Membership, MemberState, Table, TableDefinition
from storeengine.operations.catalogs.tables import ChangeMembers
from storeengine.operations.tables.lookup import refuse_while
from storeengine.operations.tables.replicas import name_taken
from storeengine.operations.tables.sharing import following
from storeengine.sequences import records

Delay: TypeAlias = Callable[[Table, Table], float]
"""How long faults hold back what one replica sends to another."""


def no_delay(source: Table, target: Table) -> float:
    return 0.0


def peers_of(table: Table) -> list[Table]:
    if (membership := table.definition.membership) is None:
        return []
    ids = {peer.table_id for peer in membership.peers}
    with regions.place_of(table):
        return [one for one in entries.in_every_region(table.name) if one.id in ids]


def replicas_of(table: Table) -> list[Table]:
    """The table, and then those of its peers that serve or soon will."""
    peers = (one for one in peers_of(table) if not one.definition.is_witness and one.status != "DELETING")
    return [table, *peers]


@transaction.atomic
def update(name: str, change: Callable[[Table], TableDefinition], delay_s: Delay = no_delay) -> Table | None:
    """As `entries.update`. The table's peers take over the settings that they share."""
    group = _locked_group(name)
    if _is_witness(group):
        return None
    table = entries.update(name, partial(_sparing_restores, change))
    if table is not None and (old := next((one for one in group if one.id == table.id), None)):
        others = {one.id: one.definition for one in group if one is not old}
        followed = {one: following(peer, old.definition, table.definition) for one, peer in others.items()}
        if followed != others:
            _check_connected(group, delay_s)
            _define(group, followed)
    return table


def _sparing_restores(change: Callable[[Table], TableDefinition], table: Table) -> TableDefinition:
    definition = change(table)
    if table.definition.recovery and not definition.recovery:
        backups.refuse_while_restored_from(table)
    return definition


@transaction.atomic
def delete(name: str, *checks: Callable[[Table], None] | None) -> Table | None:
    """A replica first leaves its global table."""
    group = _locked_group(name)
    if _is_witness(group):
        return None
    if (table := next(filter(regions.is_here, group), None)) is None:
        return entries.mark_deleting(name, *checks, by_owner=True)
    for check in filter(None, checks):
        check(table)
    if table.status != "DELETING":
        _define(group, memberships.in_state(_definitions(group), [table.id], "leaving"))
    return entries.locked(name)


@transaction.atomic
def change(name: str, wanted_of: ChangeMembers, delay_s: Delay = no_delay) -> Table | None:
    group = _locked_group(name)
    if _is_witness(group) or (table := entries.locked(name)) is None:
        return None
    group, now = group or [table], time.time()
    named = {region_list.name_of(one.region): one for one in group}
    wanted = wanted_of(table, named)
    if wanted.joining and name == records.TABLE:
        raise ValidationError(
            f"{name} cannot have replicas: a write from another Region could set a counter back, and its "
            "numbers would be given out twice. Each Region has its own sequences."
        )
    _check_connected(group, delay_s)
    definitions = _definitions(group) | {named[one].id: new for one, new in wanted.updated.items()}
    if (own := table.definition.membership) is None:
        own = Membership(uuid.uuid4().hex, table.region, is_strong=wanted.is_strong)
        definitions[table.id] = memberships.as_member(table.definition, own, now)
    for region_name, definition in wanted.joining.items():
        region, is_witness = region_list.find(region_name), region_name == wanted.witness
        joining = replace(own, region=region, state="joining", is_witness=is_witness, source=table.region)
        with regions.entered(region):
            if (holder := next(iter(entries.load(name)), None)) is not None:
                refuse_while(holder, "DELETING")
                raise name_taken(name)
            group.append(made := entries.create(memberships.as_member(definition, joining, now)))
        definitions[made.id] = made.definition
    leavers = [named[region_name] for region_name in wanted.leaving]
    for leaver in leavers:
        with regions.place_of(leaver):
            backups.refuse_while_copied(leaver)
    _define(group, memberships.in_state(definitions, [one.id for one in leavers], "leaving"))
    return entries.locked(name)


@transaction.atomic
def settle(committed: Sequence[Table], kept: Mapping[int, tuple[int, int]]) -> None:
    """Note what every range has committed of tables that share a name, in one step.

    So the members of a global table become ACTIVE together, as the name of one that has left comes free.
    `kept` has the items and bytes of each table that leaves a backup, by its id.
    """
    if len(committed) > 1:
        entries.locked_in_every_region(committed[0].name)
    for table in committed:
        with regions.place_of(table):
            if table.id in kept:
                backups.keep_deleted(table, *kept[table.id])
            (entries.forget if table.deleting else entries.mark_committed)(table)


@transaction.atomic
def advance(changing: Sequence[Table], state: MemberState) -> None:
    with regions.place_of(changing[0]):
        group = _locked_group(changing[0].name)
    states = {one.id: one.definition.membership and one.definition.membership.state for one in group}
    if any(states.get(one.id) != state for one in changing):
        return
    definitions = memberships.advanced(_definitions(group), [one.id for one in changing], state)
    _define(group, definitions)
    for member in changing:
        with regions.place_of(member):
            if state == "joining":
                events.record(
                    "table", f"Table {member.name} has a replica in {region_list.name_of(member.region)}."
                )
            elif member.id not in definitions:
                entries.mark_deleting(member.name, by_owner=True)


def _locked_group(name: str) -> list[Table]:
    """All members, if the current Region's table of this name is one."""
    if not CatalogEntry.objects.filter(name=name, is_global=True).exists():
        return []
    tables = [
        one for one in entries.locked_in_every_region(name) if one.definition.membership and not one.deleting
    ]
    groups = {one.id: one.definition.membership and one.definition.membership.group for one in tables}
    own = next((groups[one.id] for one in tables if regions.is_here(one)), None)
    return [one for one in tables if groups[one.id] == own]


def _is_witness(group: Sequence[Table]) -> bool:
    """To its own Region's clients, a witness is no table."""
    return any(regions.is_here(one) and one.definition.is_witness for one in group)


def _check_connected(group: Sequence[Table], delay_s: Delay) -> None:
    for source, target in permutations(group, 2):
        if delay_s(source, target) == math.inf:
            ends = " to ".join(region_list.name_of(one.region) for one in (source, target))
            raise ValidationError(
                f"The replicas and shared settings of {source.name} cannot change while replication from "
                f"{ends} is cut off."
            )


def _definitions(group: Sequence[Table]) -> dict[int, TableDefinition]:
    return {member.id: member.definition for member in group}


def _define(group: Sequence[Table], definitions: Mapping[int, TableDefinition]) -> None:
    for member in group:
        if member.id in definitions:
            with regions.place_of(member):
                entries.update(member.name, partial(lambda definition, _: definition, definitions[member.id]))
