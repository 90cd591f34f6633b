"""How the definitions of a global table's members change as Regions come and go. All are by table id."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeAlias

from storeengine.items.schema import OWN_PARTS, Membership, MemberState, Peer, Stream, TableDefinition

Members: TypeAlias = Mapping[int, TableDefinition]

NEXT_STATES: dict[MemberState, MemberState] = {"joining": "active", "leaving": "parted"}


def as_member(table: TableDefinition, founding: Membership, now: float) -> TableDefinition:
    """The table with a membership like `founding`, rows of its own for it, and a stream if it had none."""
    if table.stream is None and not founding.is_strong:
        enabled_at = max([now, *(stream.enabled_at + 0.001 for stream in table.streams)])
        stream = Stream(table.last_serial + 1, "NEW_AND_OLD_IMAGES", round(enabled_at, 3))
        table = replace(table, streams=(*table.streams, stream), last_serial=stream.serial)
    membership = replace(founding, serial=table.last_serial + 1, peers=())
    return replace(table, membership=membership, last_serial=table.last_serial + OWN_PARTS)


def linked(members: Members) -> dict[int, TableDefinition]:
    """Each with all the others as its peers, in their present states. One that is alone is no member."""
    memberships = {table_id: one.membership for table_id, one in members.items() if one.membership}
    result = {}
    for table_id, own in memberships.items():
        table, serials = members[table_id], {peer.table_id: peer.serial for peer in own.peers}
        last_serial, peers = table.last_serial, []
        for other_id, other in sorted(memberships.items()):
            if other_id != table_id:
                if other_id not in serials:
                    serials[other_id] = last_serial = last_serial + 1
                peers.append(
                    Peer(other.region, other_id, serials.pop(other_id), other.state, other.is_witness)
                )
        dropped = (*table.dropped_serials, *serials.values(), *(() if peers else own.own_serials))
        membership = replace(own, peers=tuple(peers)) if peers else None
        result[table_id] = replace(
            table, membership=membership, last_serial=last_serial, dropped_serials=dropped
        )
    return result


def in_state(members: Members, table_ids: Collection[int], state: MemberState) -> dict[int, TableDefinition]:
    return linked(
        {
            table_id: replace(one, membership=replace(one.membership, state=state))
            if table_id in table_ids and one.membership
            else one
            for table_id, one in members.items()
        }
    )


def advanced(members: Members, table_ids: Collection[int], state: MemberState) -> dict[int, TableDefinition]:
    """Once these have done what their state asks. Those that are left out are to be deleted."""
    if state in NEXT_STATES:
        return in_state(members, table_ids, NEXT_STATES[state])
    return linked({table_id: one for table_id, one in members.items() if table_id not in table_ids})
