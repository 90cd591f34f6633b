"""Writers with skewed clocks and readers of moments, in a storm.

The model replays what the clients asked for. From the history it takes only the writes' times, which must lie
between request and reply, and must lead to what the tables hold in the end.
"""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from storeengine import authors
from storeengine.authors import Author
from storeengine.errors import OutcomeUnknownError, RequestError, UnavailableError
from storeengine.items.stored import StoredItem
from storeengine.operations.history.reading import History
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import TransactionPart
from tests.simulation.calm import item, key
from tests.simulation.calm_history import Clocks, all_steps, rows_at, trim_all
from tests.simulation.moves import Moves

ACCOUNTS = [f"account{n}" for n in range(5)]
NOTES = [f"note{n}" for n in range(3)]
MAX_SKEW_S = 1
_SLACK_US = MAX_SKEW_S * 10**6 + 1000


@dataclass
class Deed:
    decisions: dict
    """By the row of each item, what it makes of that."""
    started_us: int
    ended_us: float = math.inf
    changed: set | None = None
    """The rows that it is known to have changed. None if its outcome is unknown."""


def _balance(stored):
    return int(stored.decode().get("balance", {"S": "0"})["S"]) if stored else 0


def _adding(name, number, amount, old):
    numbers = old.decode()["numbers"]["S"] if old else ""
    return item(name, balance=str(_balance(old) + amount), numbers=f"{numbers} {number}")


class Chronicle(Clocks):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.tables = [self.table, self.other]
        self.deeds = {}
        self.moments = {}

    def clients(self, process):
        stores, reader = self.stores(process), f"{process} reader"
        return [
            self.writer(stores, process),
            self.writer(stores, process),
            self.reader(self.stores(reader), reader),
        ]

    def step_clock(self, process):
        if self.chance.random() < 0.2:
            self.skews_s[process] = self.chance.uniform(-MAX_SKEW_S, MAX_SKEW_S)

    async def writer(self, stores, process):
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0, 0.4))
            self.step_clock(process)
            number, write = next(self.numbers), self.chance.choice([self.transfer, self.add, self.scribble])
            parts, work = write(stores.acting_from(None), number)
            decisions = {row_id(part.table, None, part.key): part.decide for part in parts}
            deed = self.deeds[str(number)] = Deed(decisions, self.now_us())
            try:
                with authors.acting(Author(request=str(number))):
                    written = await work
            except (TimeoutError, OutcomeUnknownError) as error:
                self.world.seen["died" if isinstance(error, TimeoutError) else "unknown"] += 1
            except RequestError:
                deed.changed = set()
            else:
                deed.ended_us = self.now_us()
                deed.changed = {
                    row for row, one in zip(decisions, written, strict=True) if one.old != one.new
                }
                self.world.seen[write.__name__] += 1

    def transfer(self, store, number):
        places = self.chance.sample([(table, name) for table in self.tables for name in ACCOUNTS], 2)
        parts = [
            TransactionPart(table, key(name), partial(_adding, name, number, amount))
            for (table, name), amount in zip(places, (number, -number), strict=True)
        ]
        dies_in_s = self.chance.uniform(0.03, 0.2) if self.chance.random() < 0.1 else None
        return parts, asyncio.wait_for(store.transact(parts, None), dies_in_s)

    def add(self, store, number):
        table, name = self.chance.choice(self.tables), self.chance.choice(ACCOUNTS)
        part = TransactionPart(table, key(name), partial(_adding, name, number, 0))
        return [part], _listed(store.change(table, part.key, part.decide))

    def scribble(self, store, number):
        """A put or a delete that reads nothing."""
        table, name = self.chance.choice(self.tables), self.chance.choice(NOTES)
        new = item(name, numbers=str(number)) if self.chance.random() < 0.6 else None
        part = TransactionPart(table, key(name), lambda _: new)
        return [part], _listed(store.replace(table, part.key, new))

    async def reader(self, stores, process):
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0, 0.5))
            self.step_clock(process)
            is_again = self.moments and self.chance.random() < 0.3
            at_us = self.chance.choice(list(self.moments)) if is_again else self.now_us(process)
            routes = self.control.routes
            await self.look(stores, at_us, pause_s=0.2)
            pairs = list(zip(routes, self.control.routes, strict=True))
            self.world.seen["across a failover"] += any(old.leader != new.leader for old, new in pairs)
            self.world.seen["across a move"] += any(old.members != new.members for old, new in pairs)

    async def look(self, stores, at_us, pause_s=0):
        held, shares = {}, [(table, range_id) for table in self.tables for range_id in (0, 1)]
        self.chance.shuffle(shares)
        for table, range_id in shares:
            await asyncio.sleep(pause_s * self.chance.random())
            pieces = self.chance.choice([3, 100]), self.chance.random() < 0.5
            rows = await _patiently(
                partial(rows_at, History(stores.intents, table), at_us, range_id, *pieces)
            )
            held |= {(table.id, row_key): StoredItem(value) for row_key, value in rows}
        self.world.seen["moment"] += 1
        if sum(map(_balance, held.values())):
            self.errors.append(f"the moment {at_us} holds half a transfer")
        if self.moments.setdefault(at_us, held) != held:
            self.errors.append(f"the moment {at_us} has changed")

    async def audit(self):
        stores, end_us = self.stores("auditor"), self.now_us() + _SLACK_US
        times = defaultdict(dict)
        for table in self.tables:
            for range_id in (0, 1):
                for step in await _patiently(
                    partial(all_steps, History(stores.intents, table), 0, end_us, range_id)
                ):
                    if (
                        times[step.author.request].setdefault((table.id, step.row_key), step.at_us)
                        != step.at_us
                    ):
                        self.errors.append(f"write {step.author.request} is kept twice")
        problems = [*self.time_problems(times)]
        present = {
            (table.id, row_key): StoredItem(value)
            for table in self.tables
            for row_key, value in self.leaders_rows(table.id).items()
        }
        for at_us, held in (self.moments | {end_us: present}).items():
            if held != self.model(times, at_us):
                problems.append(f"the moment {at_us} differs from the model")
        moments = sorted(self.moments)
        for place, at_us in enumerate(moments):
            if place == len(moments) // 2:
                for table in self.tables:
                    await _patiently(partial(trim_all, History(stores.intents, table), at_us))
            await self.look(stores, at_us)
        return problems

    def time_problems(self, times):
        for number, deed in self.deeds.items():
            kept = times[number]
            if deed.changed is not None and deed.changed != kept.keys():
                yield f"write {number} is not kept as it was answered"
            if kept and (kept.keys() != deed.decisions.keys() or len(set(kept.values())) > 1):
                yield f"write {number} is not kept whole, at one time"
            if not all(
                deed.started_us - _SLACK_US <= at <= deed.ended_us + _SLACK_US for at in kept.values()
            ):
                yield f"write {number} has a time at which it was not under way"

    def model(self, times, through_us):
        items = {}
        steps = sorted((at_us, number, row) for number, kept in times.items() for row, at_us in kept.items())
        for at_us, number, row in steps:
            if at_us <= through_us:
                items[row] = self.deeds[number].decisions[row](items.get(row))
        return {row: one for row, one in items.items() if one}

    def final_lists(self):
        return {}


class ChronicleDuringMoves(Chronicle, Moves):
    """The same, while ranges move and disks are wiped."""


async def _listed(work):
    return [await work]


async def _patiently(work):
    for _ in range(100):
        try:
            return await work()
        except UnavailableError:
            await asyncio.sleep(0.2)
    raise AssertionError("a range stayed unavailable")
