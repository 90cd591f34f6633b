"""Changes that touch all the members of a global table. Each is one transaction, which locks them all."""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from django.db import transaction

from console.cluster import events
from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from storeengine import regions
from storeengine.errors import ResourceInUseError, ValidationError
from storeengine.items import memberships
from storeengine.items.schema import Membership, MemberState, Table, TableDefinition
from storeengine.operations.catalogs.tables import MemberChange
from storeengine.operations.tables.sharing import following


@transaction.atomic
def update(name: str, change: Callable[[Table], TableDefinition]) -> Table | None:
    """As `entries.update`. The table's peers take over the settings that they share."""
    group = _locked_group(name)
    table = entries.update(name, change)
    if table is not None and (old := next((one for one in group if one.id == table.id), None)):
        others = (one for one in group if one is not old)
        _define(
            group, {one.id: following(one.definition, old.definition, table.definition) for one in others}
        )
    return table


@transaction.atomic
def delete(name: str, *checks: Callable[[Table], None] | None) -> Table | None:
    """A replica first leaves its global table."""
    group = _locked_group(name)
    if (table := next(filter(regions.is_here, group), None)) is None:
        return entries.mark_deleting(name, *checks)
    for check in filter(None, checks):
        check(table)
    if table.status != "DELETING":
        _define(group, memberships.in_state(_definitions(group), [table.id], "leaving"))
    return entries.locked(name)


@transaction.atomic
def change(name: str, wanted_of: Callable[[Table], MemberChange]) -> Table | None:
    group = _locked_group(name)
    if (table := entries.locked(name)) is None:
        return None
    wanted, group, now = wanted_of(table), group or [table], time.time()
    if any(member.status != "ACTIVE" for member in group):
        raise ResourceInUseError(f"Attempt to change a resource which is still in use: {name}")
    own = table.definition.membership or Membership(
        uuid.uuid4().hex, table.region, is_strong=wanted.is_strong
    )
    definitions = _definitions(group)
    if table.definition.membership is None:
        definitions[table.id] = memberships.as_member(table.definition, own, now)
    for region_name, definition in wanted.joining.items():
        region, is_witness = region_list.find(region_name), region_name == wanted.witness
        joining = replace(own, region=region, state="joining", is_witness=is_witness, source=table.region)
        with regions.entered(region):
            if entries.load(name):
                raise ValidationError(
                    f"Failed to create a the new replica of table with name: '{name}' because one or more "
                    "replicas already existed as tables."
                )
            group.append(made := entries.create(memberships.as_member(definition, joining, now)))
        definitions[made.id] = made.definition
    leaving = {region_list.find(region_name) for region_name in wanted.leaving}
    _define(
        group,
        memberships.in_state(definitions, [one.id for one in group if one.region in leaving], "leaving"),
    )
    return entries.locked(name)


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
                entries.mark_deleting(member.name)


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


def _definitions(group: Sequence[Table]) -> dict[int, TableDefinition]:
    return {member.id: member.definition for member in group}


def _define(group: Sequence[Table], definitions: Mapping[int, TableDefinition]) -> None:
    for member in group:
        if member.id in definitions:
            with regions.place_of(member):
                entries.update(member.name, partial(lambda definition, _: definition, definitions[member.id]))
