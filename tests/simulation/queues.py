"""Producers, careless consumers and a redriver of one queue and its dead-letter queue, under faults."""

import asyncio
import random
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise

from storeengine.errors import OutcomeUnknownError, UnavailableError
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.snapshots import CALL_TIMEOUT_S
from storeengine.queues.bins import QueueOptions
from storeengine.queues.definitions import DeadLetterPolicy, QueueSettings
from storeengine.queues.moving import HIDDEN_MS
from storeengine.queues.rows import State, Tables, time_key
from storeengine.queues.service import Queues
from tests.simulation.moves import Moves
from tests.simulation.schedule import Schedule
from tests.support.queues import MemoryQueueCatalog, QueueRecords, drafts

EPOCH_S = 1_800_000_000
VISIBILITY_S = 1


class WithQueues(Schedule):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.records = QueueRecords(lambda: self.world.control_is_down)
        self.skipped_s = 0

    def queues(self, process, **options):
        chance = random.Random(self.chance.random())
        options = QueueOptions(lambda: EPOCH_S + self.skipped_s + self.now(), chance, **options)
        return Queues(MemoryQueueCatalog(self.records), Coordinator(*self.process(process)), options)


class Deliveries(WithQueues):
    """Messages of `plain` never move, so each is one copy. Those of `work` go to `dead` and back."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.records.add("plain", QueueSettings(VISIBILITY_S))
        self.records.add("dead", QueueSettings(VISIBILITY_S))
        self.records.add("work", QueueSettings(VISIBILITY_S, dead_letters=DeadLetterPolicy("dead", 1)))
        self.acknowledged, self.refused, self.maybe_deleted = set(), set(), set()
        self.deleted_at = {}
        self.leases = defaultdict(list)

    def clients(self, process):
        queues = self.queues(process)
        steps = [(self.produce, None), (self.consume, None), (self.consume, "a"), (self.redrive, None)]
        return [self.client(step, queues, zone) for step, zone in steps]

    async def client(self, step, queues, zone):
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0, 0.5))
            with suppress(UnavailableError, OutcomeUnknownError):
                await step(queues, self.chance.choice(["plain", "work"]), zone)

    async def produce(self, queues, name, zone):
        sent = [f"{name} {next(self.numbers)}" for _ in range(self.chance.randint(1, 3))]
        try:
            await queues.send(name, drafts(*sent, delay_s=self.chance.choice([0, 0, 1])), zone=zone)
        except UnavailableError:
            self.refused.update(sent)
        else:
            self.acknowledged.update(sent)

    async def consume(self, queues, name, zone):
        began, choose = self.now(), self.chance.choice
        messages = await queues.receive(name, choose([1, 4]), wait_s=choose([0, 1]), zone=zone)
        for message in messages:
            self.observe(message, began)
        if messages and self.chance.random() < 0.5:
            self.maybe_deleted.update(message.content.body for message in messages)
            failures = await queues.delete(name, [message.receipt for message in messages], zone=zone)
            for message, failure in zip(messages, failures, strict=True):
                self.world.seen["delete failed" if failure else "deleted"] += 1
                if failure is None and name == "plain":
                    self.deleted_at.setdefault(message.content.body, self.now())

    async def redrive(self, queues, _, zone):
        await asyncio.sleep(1)
        moved = await queues.redrive("dead", limit=3, zone=zone)
        self.world.seen["redriven"] += moved

    def observe(self, message, began):
        body = message.content.body
        self.world.seen["redelivered"] += message.receive_count > 1
        if began > self.deleted_at.get(body, began):
            self.errors.append(f"{body} came back after it was deleted")
        if body in self.refused:
            self.errors.append(f"{body} arrived though it was refused")
        if body.startswith("plain"):
            self.leases[body].append(message.visible_at_ms)

    async def audit(self):
        """Whatever is left can be received, and the three rows of each message agree."""
        queues, left, began = self.queues("auditor"), set(), self.now()
        await asyncio.sleep(HIDDEN_MS / 1000)
        for name in ("plain", "work", "dead"):
            while messages := await queues.receive(name, 10, visibility_s=3600, wait_s=1):
                for message in messages:
                    self.observe(message, began)
                    left.add(message.content.body)
        self.world.seen["acknowledged"] += len(self.acknowledged)
        problems = [f"{body} was lost" for body in sorted(self.acknowledged - self.maybe_deleted - left)]
        for body, ends in self.leases.items():
            if any(later - earlier < 1000 * VISIBILITY_S for earlier, later in pairwise(sorted(ends))):
                problems.append(f"{body} was handed to two receivers at once")
        return problems + [problem for queue in self.records.queues.values() for problem in self.torn(queue)]

    def torn(self, queue):
        letters, states, unreceived, received = map(self.leaders_rows, Tables.of(queue.storage_id))
        slots = {time_key(State.decode(value).visible_at_ms) + key: value for key, value in states.items()}
        if letters.keys() != states.keys() or slots != unreceived | received:
            yield f"the rows of {queue.name} disagree"

    def final_lists(self):
        return {}


class DeliveriesDuringMoves(Deliveries, Moves):
    """The same, while ranges move and disks are wiped."""

    async def converge(self):
        # A copy that lost a reply in the storm starts again only when that call times out.
        for _ in range(round(CALL_TIMEOUT_S)):
            if not any(route.learners for route in self.control.routes):
                break
            await asyncio.sleep(1)
        return await super().converge()
