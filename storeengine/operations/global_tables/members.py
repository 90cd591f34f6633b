"""Seeing a change of a global table's members through. Each step may be repeated, by any number of engines.

A replica that joins is filled, and then opened. One that leaves first stops taking writes, and hands over all
that it has: nobody else would send them on. Then the others stop sending to it, and it is deleted.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from storeengine.errors import UnavailableError
from storeengine.items.schema import MemberState, Table
from storeengine.leader.coordinator import all_of
from storeengine.operations.global_tables import backlogs, tombstones
from storeengine.operations.global_tables.applying import Applier
from storeengine.operations.global_tables.filling import fill_step
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.stamps import membership_of

Advance: TypeAlias = Callable[[Sequence[Table], MemberState], Awaitable[None]]
"""Moves these members on from a state, in the catalog, unless that has been done."""

_PATIENCE_S = 2.0
_RANGES_AT_ONCE = 4


@dataclass(slots=True)
class MemberChanges:
    applier: Applier
    globe: Globe
    advance: Advance
    _filled: dict[int, dict[tuple[int, int], bytes | None]] = field(default_factory=dict)
    """By the id of a new replica, how far each range of each member has got. It only saves work."""

    async def carry_on(self, members: Sequence[Table]) -> None:
        """`members` are all of one table. Raises a RequestError if a step has to wait."""
        ids = {member.id for member in members}
        states = {member.id: membership_of(member).state for member in members}
        for member in members:
            peers = {peer.table_id: peer.state for peer in membership_of(member).peers}
            is_whole = peers == {one: states[one] for one in ids - {member.id}}
            if not is_whole or member.committed_version < member.version:
                raise UnavailableError("Not every range knows of the change yet.")
        steps: Mapping[MemberState, Callable[[Table, Sequence[Table]], Awaitable[None]]] = {
            "joining": self._fill,
            "leaving": self._hand_over,
            "parted": self._settle_up,
        }
        for state, step in steps.items():
            if changing := [member for member in members if states[member.id] == state]:
                for member in changing:
                    await step(member, members)
                await self.advance(changing, state)
                for member in changing:
                    self._filled.pop(member.id, None)
                return

    def keep_only(self, table_ids: set[int]) -> None:
        self._filled = {
            table_id: points for table_id, points in self._filled.items() if table_id in table_ids
        }

    async def _fill(self, new: Table, members: Sequence[Table]) -> None:
        coordinator = self.applier.intents.coordinator
        range_ids, points = list(coordinator.topology.routes), self._filled.setdefault(new.id, {})
        old = [member for member in members if membership_of(member).state != "joining"]
        source = next((one for one in old if one.region == membership_of(new).source), old[0])

        async def fill_ranges(member: Table, share: list[int]) -> None:
            for range_id in share:
                while (start := points.get((member.id, range_id), b"")) is not None:
                    if self.globe.delay_s(member, new) == float("inf"):
                        raise UnavailableError("The Regions cannot reach each other.")
                    points[member.id, range_id] = await fill_step(
                        self.applier, member, new, range_id, start, is_source=member is source
                    )

        for member in old:
            await all_of(
                fill_ranges(member, range_ids[one::_RANGES_AT_ONCE]) for one in range(_RANGES_AT_ONCE)
            )
        if (floor := await tombstones.highest_floor(coordinator, old)).least_us:
            await all_of(tombstones.raise_floor(coordinator, new, range_id, floor) for range_id in range_ids)

    async def _hand_over(self, leaver: Table, members: Sequence[Table]) -> None:
        coordinator = self.applier.intents.coordinator
        await backlogs.wait_until_sent(coordinator, leaver, membership_of(leaver).peers, _PATIENCE_S)

    async def _settle_up(self, leaver: Table, members: Sequence[Table]) -> None:
        """What is on its way to the leaver may still beat its writes."""
        coordinator = self.applier.intents.coordinator
        for member in members:
            peers = [peer for peer in membership_of(member).peers if peer.table_id == leaver.id]
            await backlogs.wait_until_sent(coordinator, member, peers, _PATIENCE_S)
        for member in members:
            await backlogs.wait_until_listed(coordinator, member, _PATIENCE_S)
