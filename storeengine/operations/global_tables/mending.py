"""Bringing the members of a global table together again, after ranges were rebuilt from what was left.

An item is in another range in each Region, so each has lost other items, along with what it had yet to send.
Every member therefore gives every other all that it has. That also brings back most of what was lost.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from storeengine.errors import UnavailableError
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.operations.global_tables import tombstones
from storeengine.operations.global_tables.applying import Applier
from storeengine.operations.global_tables.filling import fill_step
from storeengine.operations.storage.globe import Globe


async def mend(applier: Applier, globe: Globe, tables: Sequence[Table]) -> None:
    """Mend those of these tables that are global. Raises a RequestError if it has to wait."""
    groups: defaultdict[str, list[Table]] = defaultdict(list)
    for table in tables:
        if table.is_serving and table.definition.membership:
            groups[table.definition.membership.group].append(table)
    for members in groups.values():
        await _exchange(replace(applier, heeds_floors=False), globe, members)


async def _exchange(applier: Applier, globe: Globe, members: Sequence[Table]) -> None:
    coordinator = applier.intents.coordinator
    range_ids, pairs = list(coordinator.topology.routes), list(permutations(members, 2))
    if any(globe.delay_s(*pair) == math.inf for pair in pairs):
        raise UnavailableError(f"The Regions of {members[0].name} cannot reach each other.")
    for source, target in pairs:
        for range_id in range_ids:
            start: bytes | None = b""
            while start is not None:
                start = await fill_step(applier, source, target, range_id, start, is_source=True)
    floor = await tombstones.highest_floor(coordinator, members)
    for member in members:
        await all_of(tombstones.raise_floor(coordinator, member, range_id, floor) for range_id in range_ids)
