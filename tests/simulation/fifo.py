"""Producers that repeat themselves, careless consumers and a redriver of FIFO queues, under faults."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import pairwise
from math import inf

from storeengine.errors import OutcomeUnknownError, UnavailableError
from storeengine.queues.definitions import DeadLetterPolicy, QueueSettings
from storeengine.queues.fifo.rows import FifoTables, group_of, line_key
from storeengine.queues.moving import HIDDEN_MS
from storeengine.queues.rows import KEY_BYTES, Tables
from tests.simulation.queues import WithQueues
from tests.support.queues import grouped

PLAIN, WORK, DEAD = "plain.fifo", "work.fifo", "dead.fifo"


class FifoDeliveries(WithQueues):
    """All producers share the groups. Nobody deletes from `work`, whose messages go to `dead` and back."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.records.add(PLAIN, QueueSettings(1))
        self.records.add(DEAD, QueueSettings(1))
        self.records.add(WORK, QueueSettings(1, dead_letters=DeadLetterPolicy(DEAD, 1)))
        self.tried, self.acknowledged = [], {}
        self.identities, self.lines = defaultdict(set), defaultdict(dict)
        self.receives, self.asked_at, self.deleted_at = [], {}, {}

    def clients(self, process):
        queues = self.queues(process)
        steps = [self.produce, self.produce, self.consume, self.consume, self.fail]
        return [self.client(step, queues) for step in steps]

    async def client(self, step, queues):
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0, 0.7))
            with suppress(UnavailableError, OutcomeUnknownError):
                await step(queues)

    async def produce(self, queues):
        choose = self.chance.choice
        if self.tried and self.chance.random() < 0.3:
            name, sent, began = choose(self.tried[-8:])
        else:
            name, began = choose([PLAIN, PLAIN, WORK]), self.now()
            sent = [f"{choose('abc')}{next(self.numbers)}" for _ in range(choose([1, 3]))]
            self.tried.append((name, sent, began))
        for body, one in zip(sent, await queues.send(name, grouped(*sent)), strict=True):
            self.world.seen["repeat dropped"] += one.is_repeat
            self.identities[body].add((one.id, one.sequence))
            self.acknowledged.setdefault(body, (name, began, self.now()))
            if name == PLAIN:
                self.lines[body[0]][body] = one.sequence

    async def consume(self, queues):
        choose, attempt = self.chance.choice, str(next(self.numbers))
        for _ in range(choose([1, 2])):
            messages = await self.receive(queues, choose([1, 4]), wait_s=choose([0, 1]), attempt=attempt)
        if self.chance.random() < 0.7:
            await self.delete(queues, messages[: choose([1, 4, 4])])

    async def fail(self, queues):
        await queues.receive(WORK, 4)
        if self.chance.random() < 0.3:
            self.world.seen["redriven"] += await queues.redrive(DEAD, limit=3)

    async def receive(self, queues, limit, **options):
        began = self.now()
        messages = await queues.receive(PLAIN, limit, **options)
        self.receives.append(([one.content.body for one in messages], began, self.now()))
        for one in messages:
            self.world.seen["redelivered"] += one.receive_count > 1
            self.identities[one.content.body].add((one.id, one.sequence))
            self.lines[one.content.group][one.content.body] = one.sequence
        return messages

    async def delete(self, queues, messages):
        for one in messages:
            self.asked_at.setdefault(one.content.body, self.now())
        failures = await queues.delete(PLAIN, [one.receipt for one in messages])
        for one, failure in zip(messages, failures, strict=True):
            if failure is None:
                self.deleted_at.setdefault(one.content.body, self.now())

    async def audit(self):
        queues = self.queues("auditor")
        await asyncio.sleep(HIDDEN_MS / 1000)
        problems = [problem for queue in self.records.queues.values() for problem in self.torn(queue)]
        while messages := await self.receive(queues, 10, visibility_s=60, wait_s=1):
            await self.delete(queues, messages)
        # A redrive that a fault cut short has left its originals behind. Taking it up again must drop them.
        await queues.redrive(DEAD)
        left = Counter()
        for name in (WORK, DEAD):
            while messages := await queues.receive(name, 10, visibility_s=60, wait_s=1):
                left.update(one.content.body for one in messages)
                await queues.delete(name, [one.receipt for one in messages])
        self.world.seen["acknowledged"] += len(self.acknowledged)
        problems += [f"{body} was lost" for body in self.acknowledged.keys() - self.asked_at - left.keys()]
        problems += [f"{body} was stored twice" for body, ones in self.identities.items() if len(ones) > 1]
        problems += [f"{body} was doubled by a move" for body, copies in left.items() if copies > 1]
        return [*problems, *self.disorders()]

    def disorders(self):
        lines = [sorted(line, key=line.get) for line in self.lines.values()]
        before = {later: earlier for line in lines for earlier, later in pairwise(line)}
        for later, earlier in before.items():
            times = self.acknowledged.get(later), self.acknowledged.get(earlier)
            if all(times) and times[0][2] < times[1][1]:
                yield f"{earlier} was numbered out of order"
        for bodies, began, ended in self.receives:
            for place, body in enumerate(bodies):
                if self.deleted_at.get(body, inf) < began:
                    yield f"{body} came back after it was deleted"
                earlier = before.get(body)
                if earlier and earlier not in bodies[:place] and self.asked_at.get(earlier, inf) > ended:
                    yield f"{body} came out of order"

    def torn(self, queue):
        states = self.leaders_rows(Tables.of(queue.storage_id).states)
        lines, turns, _ = map(self.leaders_rows, FifoTables.of(queue.storage_id))
        heads = {group_of(key): key for key in sorted(states, reverse=True)}
        gates = {group_of(turn): bytes(4) + turn for turn in turns}
        if sorted(turn[-KEY_BYTES:] for turn in turns) != sorted(heads.values()):
            yield f"the turns of {queue.name} are not those of its heads"
        if lines != {line_key(key): state for key, state in states.items()} | gates:
            yield f"the lines of {queue.name} disagree with its messages"

    def final_lists(self):
        return {}
