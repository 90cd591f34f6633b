"""A simulated cluster without faults, in which a test arranges one race."""

import asyncio

import pytest

from storeengine.items.keys import ItemKey
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import Coordinator
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.leader_store import LeaderStores, StoreOptions
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import ClientToken, TransactionPart
from tests.simulation.ledger import Ledger

TOKEN = ClientToken("token", b"request")


class Calm(Ledger):
    """The ledger's table with no faults, and with none of the duties but failover."""

    async def start(self, options):
        self.upkeep = asyncio.create_task(self.engine("engine"))
        options = StoreOptions(clock=self.now, **options)
        self.shared = LeaderStores(Coordinator(*self.process("api")), lambda _: None, options)
        await asyncio.sleep(2)
        await commit_layout(self.shared.intents, self.table)
        names = [f"name{n}" for n in range(20)]
        self.near, self.far = (next(name for name in names if self.range_of(name) == n) for n in (0, 1))

    @property
    def store(self):
        return self.shared.acting_from(None)

    def range_of(self, name):
        return self.shared.coordinator.range_of(row_id(self.table, None, key(name)).key)

    async def put(self, name, sort="-", **strings):
        await self.store.replace(self.table, key(name, sort), item(name, sort, **strings))

    async def get(self, name):
        return await self.store.get(self.table, key(name), consistent=True)

    def transact(self, token=TOKEN, table=None):
        tables = {self.near: self.table, self.far: table or self.table}
        parts = [TransactionPart(tables[name], key(name), lambda _, n=name: item(n)) for name in tables]
        return self.store.transact(parts, token)

    async def abandon(self, monkeypatch, owner, step, **options):
        """Run a transaction whose process dies as it comes to a step."""

        async def die(*_):
            raise SystemError

        with monkeypatch.context() as patch:
            patch.setattr(owner, step, die)
            with pytest.raises(SystemError):
                await self.transact(**options)


def key(name, sort="-"):
    return ItemKey(name.encode(), sort.encode())


def item(name, sort="-", **strings):
    attributes = {attribute: {"S": text} for attribute, text in {"pk": name, "sk": sort, **strings}.items()}
    return StoredItem.of(attributes, item_size(attributes))
