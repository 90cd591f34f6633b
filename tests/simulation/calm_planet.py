"""A global table without faults or duties. Nothing moves between its Regions until a scene says so."""

import asyncio
import math
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import pytest

from storeengine.errors import UnavailableError
from storeengine.items.stored import StoredItem
from storeengine.operations.global_tables.tombstones import drop_tombstones
from storeengine.operations.storage import stamps
from storeengine.operations.storage.stamps import Parts, Write
from tests.simulation.planet import REGIONS, Planet, View, item, key, numbers_in
from tests.simulation.virtual_time import run_in_virtual_time


class CalmPlanet(Planet):
    async def start(self, *regions, older=(), **options):
        """`older` are items from before there were replicas."""
        self.view, self.engines_view, self.lost = self.look(View()), View(), []
        self.upkeep = asyncio.create_task(self.engine("engine"))
        self.shared = self.stores("api", self.view, max_unfed_entries=options.pop("max_unfed_entries", 5000))
        self.engines = self.stores("shipper", self.engines_view)
        await self.elections()
        await self.commit_layouts(self.shared, self.members)
        for name in older:
            await self.put("", name, 0)
        await self.found(self.shared, self.view, *regions, **options)
        self.upkeep.cancel()

    @property
    def store(self):
        return self.shared.acting_from(None)

    def table(self, region):
        return self.look(self.view).table_in(region)

    async def put(self, region, name, number, **strings):
        await self.store.replace(self.table(region), key(name), item(name, [number], **strings))

    async def delete(self, region, name):
        return await self.store.replace(self.table(region), key(name), None)

    async def add(self, region, name, number):
        await self.store.change(
            self.table(region), key(name), lambda old: item(name, [*numbers_in(old), number])
        )

    async def get(self, region, name):
        return numbers_in(await self.store.get(self.table(region), key(name), consistent=True))

    def everywhere(self, name):
        """The item's numbers, if all Regions agree on them."""
        first, *others = (numbers_in(self.items(table).get(name)) for table in self.members)
        return first if all(other == first for other in others) else "they differ"

    def journal(self, region):
        return [stamps.decode(one, Write) for one in self.in_order(Parts.of(self.table(region)).journal)]

    async def keep(self, _, losses):
        self.lost += (tuple(numbers_in(one.item and StoredItem(one.item)) for one in loss) for loss in losses)

    async def ship(self, *links, view=None, **options):
        """Send what is waiting over these links, each from one Region to another, or over all."""
        self.look(self.engines_view)
        if view:
            self.engines_view.tables, self.engines_view.replicas = view.tables, view.replicas
        if links:
            self.engines_view.delays_s = {
                one: math.inf for one in permutations(REGIONS, 2) if one not in links
            }
        shipper = self.shipper(self.engines, self.engines_view, **options)
        shipper.look_around()
        for _ in range(2):
            # Followers learn of a commit a moment later.
            await asyncio.sleep(0.2)
            for route in self.control.routes:
                shipper.wake(route.range_id, 2**40)
            await asyncio.sleep(3)
        await shipper.stop()

    async def change_members(self):
        """As far as it gets without a shipper."""
        with suppress(UnavailableError):
            while any(table.status != "ACTIVE" for table in self.members):
                await self.commit_layouts(self.shared, list(self.tables.values()))
                await self.member_changes(self.shared).carry_on(self.look(self.view).replicas)

    async def drop_tombstones(self):
        await asyncio.sleep(2)
        return await drop_tombstones(self.shared.intents, self.shared.globe, self.look(self.view).replicas, 1)

    def delete_tables(self):
        for table in self.members:
            self.tables[table.id] = replace(table, deleting=True, version=table.version + 1)


def cases(scenes):
    """Each scene as it is, and then with each of its controls."""
    return [
        pytest.param(
            scene, control, id=f"{scene.__name__}, {rule}", marks=[pytest.mark.long] if control else []
        )
        for scene, controls in scenes.items()
        for rule, control in {"as it is": None, **controls}.items()
    ]


def play(nodes, monkeypatch, scene, control):
    async def run():
        await scene(CalmPlanet(0, nodes, 3))

    for node in nodes.values():
        node.lose_rows()
    if control is None:
        run_in_virtual_time(run())
        return
    control(monkeypatch)
    with pytest.raises(AssertionError):
        run_in_virtual_time(run())
