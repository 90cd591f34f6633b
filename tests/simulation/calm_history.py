"""Two tables with a history, processes whose clocks disagree, and the means to arrange a race among them."""

import asyncio
import re
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from unittest.mock import patch

import pytest

from storeengine.errors import UnavailableError
from storeengine.items.schema import KeySchema, Table, TableDefinition
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import Coordinator
from storeengine.nodes.migrations import function_source
from storeengine.nodes.records import Span
from storeengine.operations.history.reading import History
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.leader_store import LeaderStores, StoreOptions
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import TransactionPart
from storeengine.operations.tables.recovery import with_recovery
from tests.simulation.calm import item, key
from tests.simulation.ledger import PK, SK
from tests.simulation.schedule import Schedule
from tests.simulation.virtual_time import run_in_virtual_time

PLAIN = TableDefinition("plain", KeySchema(PK, SK))


def switched(table, *, on):
    """As the catalog has it before any range knows."""
    definition = with_recovery(table.definition, 35 if on else None, 0)
    return replace(table, version=table.version + 1, definition=definition)


def settled(table):
    """As the catalog has it once all ranges know."""
    recovery = table.definition.recovery
    definition = replace(
        table.definition, recovery=recovery and replace(recovery, since=0), dropped_serials=()
    )
    return replace(table, committed_version=table.version, definition=definition)


def text_in(stored):
    return stored and stored.decode()["v"]["S"]


async def rows_at(history, at_us, range_id, max_rows=100, forward=True):
    span, values = Span.piece(history.table.id)._replace(max_rows=max_rows, forward=forward), []
    while span:
        piece, span = await history.read(at_us, range_id, span)
        values += piece.items()
    return values


async def all_steps(history, after_us, through_us, range_id):
    found, start = [], b""
    while start is not None:
        steps, start = await history.steps(after_us, through_us, range_id, start)
        found += steps
    return found


async def trim_all(history, through_us):
    for range_id in (0, 1):
        start = b""
        while start is not None:
            _, start = await history.trim(through_us, range_id, start)


class Clocks(Schedule):
    epoch_s = 10_000

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.skews_s = Counter()
        """By process."""
        self.table, self.other = (
            settled(switched(Table(n, "", 1, False, 0, PLAIN), on=True)) for n in (1, 2)
        )

    def clock(self, process=None):
        return self.epoch_s + self.now() + self.skews_s[process]

    def now_us(self, process=None):
        return int(self.clock(process) * 1e6)

    def stores(self, process):
        options = StoreOptions(clock=lambda: self.clock(process), random_bytes=self.chance.randbytes)
        return LeaderStores(Coordinator(*self.process(process)), lambda _: None, options)


class CalmHistory(Clocks):
    """No faults and no duties. `near` and `far` are names in ranges 0 and 1 of `table`."""

    async def start(self):
        upkeep = asyncio.create_task(self.engine("engine"))
        self.writer, self.reader = self.stores("writer"), self.stores("reader")
        await asyncio.sleep(2)
        upkeep.cancel()
        self.near, self.far = self.names_in(0)[0], self.names_in(1)[0]

    def names_in(self, range_id):
        range_of, names = self.writer.coordinator.range_of, (f"name{n}" for n in range(40))
        return [name for name in names if range_of(row_id(self.table, None, key(name)).key) == range_id]

    @property
    def store(self):
        return self.writer.acting_from(None)

    def past(self, table=None):
        return History(self.reader.intents, table or self.table)

    async def put(self, name, text, table=None):
        """Without reading the item. No text deletes it."""
        await self.store.replace(table or self.table, key(name), text and item(name, v=text))

    async def change(self, name, text, table=None):
        await self.store.change(table or self.table, key(name), lambda _: text and item(name, v=text))

    async def transact(self, text, first=None, second=None):
        """Writes `near` of the first table, and `far` of the second."""
        tables = {self.near: first or self.table, self.far: second or self.table}
        parts = [
            TransactionPart(tables[name], key(name), lambda _, n=name: item(n, v=text)) for name in tables
        ]
        await self.store.transact(parts, None)

    async def moment(self):
        await asyncio.sleep(0.001)
        at_us = self.now_us()
        await asyncio.sleep(0.001)
        return at_us

    async def at(self, at_us, table=None):
        """The items' texts, by name."""
        history = self.past(table)
        items = [StoredItem(value) for n in (0, 1) for _, value in await rows_at(history, at_us, n)]
        return {one.decode()["pk"]["S"]: text_in(one) for one in items}

    async def timeline(self, name, table=None):
        """Its times and texts, oldest first."""
        versions, _, _ = await self.past(table).versions(key(name), 100)
        return [(one.at_us, text_in(one.new)) for one in reversed(versions)]

    async def commit(self, table):
        await commit_layout(self.reader.intents, table)
        return settled(table)


@contextmanager
def before(owner, step, race):
    """`race()` runs just before the first call of the owner's step."""
    real, races = getattr(owner, step), [race]

    async def late(*arguments, **options):
        if races:
            await races.pop()()
        return await real(*arguments, **options)

    with patch.object(owner, step, late):
        yield
    if races:
        raise RuntimeError(f"nothing came to {step}")


@contextmanager
def dying_at(owner, step):
    async def die():
        raise SystemError

    with before(owner, step, die), suppress(SystemError):
        yield


async def or_refusal(work, refusal=UnavailableError):
    try:
        return await work
    except refusal:
        return refusal


@dataclass(frozen=True)
class RewrittenSql:
    """A control that changes one of the nodes' functions."""

    function: str
    old: str
    new: str

    @contextmanager
    def on(self, nodes):
        found = re.search(rf"FUNCTION {self.function}\(.*?\$\$;", function_source(), re.DOTALL)[0]
        assert found.count(self.old) == 1, f"{self.function} no longer has exactly one {self.old!r}"
        try:
            for node in nodes.values():
                node.run("CREATE OR REPLACE " + found.replace(self.old, self.new))
            yield
        finally:
            for node in nodes.values():
                node.run("CREATE OR REPLACE " + found)


def play(nodes, monkeypatch, scene, control=None):
    async def run():
        calm = CalmHistory(0, nodes, 3)
        await calm.start()
        await scene(calm)

    for node in nodes.values():
        node.lose_rows()
    if control is None:
        run_in_virtual_time(run())
    elif isinstance(control, RewrittenSql):
        with control.on(nodes), pytest.raises(AssertionError):
            run_in_virtual_time(run())
    else:
        control(monkeypatch)
        with pytest.raises(AssertionError):
            run_in_virtual_time(run())
