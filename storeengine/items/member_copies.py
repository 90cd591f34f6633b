"""How global tables go into a sandbox's save or an archive, and come out again. All are by table id."""

import uuid
from collections.abc import Iterable
from dataclasses import replace

from storeengine.items.memberships import Members, in_state
from storeengine.items.schema import Table, TableDefinition


def grouped(tables: Iterable[Table]) -> list[list[Table]]:
    """The members of each global table, oldest first. Any other table is a group of its own."""
    groups: dict[object, list[Table]] = {}
    for table in sorted(tables, key=lambda table: table.id):
        membership = table.definition.membership
        groups.setdefault(membership.group if membership else table.id, []).append(table)
    return list(groups.values())


def staying(group: Iterable[Table]) -> list[Table]:
    """A copy has none that is on its way out, and a witness alone is no table."""
    tables = [table for table in group if table.status != "DELETING"]
    memberships = (table.definition.membership for table in tables)
    return [] if all(one and one.is_witness for one in memberships) else tables


def relinked(tables: Members) -> dict[int, TableDefinition]:
    """Copies under new ids, whose members all hold the same items. Each group becomes a new, active one."""
    groups: dict[str, dict[int, TableDefinition]] = {}
    for table_id, table in tables.items():
        if table.membership:
            groups.setdefault(table.membership.group, {})[table_id] = table
    result = dict(tables)
    for members in groups.values():
        name = uuid.uuid4().hex
        unlinked = {
            table_id: replace(table, membership=replace(table.membership, group=name, peers=()))
            for table_id, table in members.items()
            if table.membership
        }
        result |= in_state(unlinked, unlinked.keys(), "active")
    return {table_id: replace(table, dropped_serials=()) for table_id, table in result.items()}
