"""Real nodes for leaderless tables, with a virtual clock and write buffers that a crash loses."""

import asyncio
import random
from collections import Counter

from storeengine.items.keys import ItemKey
from storeengine.items.schema import KeyAttribute, KeySchema, Replication, Table, TableDefinition
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.leader.topology import Route, Topology
from storeengine.leaderless.coordinator import QuorumCoordinator
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.observer import Observer
from storeengine.leaderless.replicas import Replicas
from storeengine.nodes.calls import Probe
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import NodeDamagedError, NoReplyError, NotSentError
from storeengine.nodes.links import reply_by
from storeengine.nodes.migrations import function_source
from storeengine.nodes.records import Span
from storeengine.nodes.versioned_calls import Absorb, Fetch, Issue, Remove, Witness
from storeengine.nodes.versioned_rows import Shelf
from storeengine.operations.storage.leaderless_store import row_key
from storeengine.ring.tokens import range_of
from tests.simulation.virtual_time import run_in_virtual_time
from tests.support.nodes import RANGE_COUNT

EPOCH_S = 1_800_000_000
VIRTUAL_CLOCK = ("1000 * extract(epoch FROM clock_timestamp())", "current_setting('virtual.ms')::numeric")
TABLES = ["versioned_row", "shelf", "shelf_leaf", "shelf_history", "purged_table"]
_WRITTEN = " + ".join(
    f"pg_stat_get_xact_tuples_{verb}('{table}'::regclass)"
    for table in ("versioned_row", "shelf_history")
    for verb in ("inserted", "updated", "deleted")
)


def make_table(**replication):
    keys = KeySchema(KeyAttribute("pk", "S"), KeyAttribute("sk", "S"))
    return Table(
        1, "uuid", 1, False, 0.0, TableDefinition("carts", keys, replication=Replication(**replication))
    )


def stored(**attributes):
    """Strings, and lists of them as sets."""
    item = {name: {"S" if isinstance(value, str) else "SS": value} for name, value in attributes.items()}
    return StoredItem.of(item, item_size(item))


def texts(items, name="v"):
    return sorted(item.decode()[name]["S"] for item in items)


def now():
    return asyncio.get_running_loop().time()


class BufferedNode:
    """An open transaction stands for the write buffer. Only a synchronous write flushes it."""

    def __init__(self, node, functions):
        self._node = node
        self.query = node.query
        self._run = node.run
        node.reset(functions)
        self._run(f"TRUNCATE life, {', '.join(TABLES)}")
        self._run("BEGIN")

    def call(self, call):
        if not isinstance(call, Issue | Absorb | Remove | Witness):
            return self._node.call(call)
        [(before, *_)] = self.query(
            f"SELECT {_WRITTEN}, set_config('virtual.ms', %s, true), "
            "set_config('synchronous_commit', 'on', true)",
            str(int(1000 * (EPOCH_S + now()))),
        )
        reply = self._node.call(call)
        [(after, mode)] = self.query(f"SELECT {_WRITTEN}, current_setting('synchronous_commit')")
        if after > before and mode == "on":
            self._run("COMMIT AND CHAIN")
        return reply

    def stop_buffering(self):
        """A call that is refused then undoes nothing but itself."""
        self._run(f"COMMIT; SET virtual.ms = {1000 * EPOCH_S}")
        self.call = self._node.call

    def crash(self):
        self._run("ROLLBACK; DELETE FROM life; COMMIT; BEGIN")

    def wipe(self):
        self._run("".join(f"DELETE FROM {table};" for table in ["life", *TABLES]) + "COMMIT AND CHAIN")

    def close(self):
        self._run("COMMIT")


class Tally(Observer):
    def __init__(self, seen):
        self._seen = seen

    def conflict(self, table, reading):
        self._seen["conflict"] += 1

    def read_repaired(self, table, zone, node, row_count):
        self._seen["read repair"] += row_count

    def hints_delivered(self, table, source, homes, row_count):
        self._seen["hint"] += row_count

    def synchronized(self, table, source, target, row_count):
        self._seen["anti-entropy"] += row_count


class QuorumWorld:
    """It is also every process's links. Range 0 lives on n1, n2 and n3, and range 1 on n3, n4 and n5."""

    def __init__(self, nodes, seed):
        self.nodes = nodes
        self.zone_of = {name: "abc"[index % 3] for index, name in enumerate(nodes)}
        self.routes = [Route(0, 1, "", ("n1", "n2", "n3")), Route(1, 1, "", ("n3", "n4", "n5"))]
        self.chance = random.Random(seed)
        self.down = set()
        self.split_zone = None
        self.unreliability = 0.0
        self.delay_of = lambda node, call: None
        """Seconds to hold a call back on its way, or None."""
        self.topologies = []
        self.seen = Counter()
        self.calls = []

    def process(self, skew_s=0.0):
        topology = Topology()
        topology.set_nodes(self.zone_of)
        topology.learn(self.routes)
        self.topologies.append(topology)
        network = Detector(self, 0.5)
        network.watch(self.zone_of)
        return Replicas(
            topology, network, Tally(self.seen), lambda: EPOCH_S + now() + skew_s, self.chance.randbytes
        )

    def coordinator(self, skew_s=0.0):
        return QuorumCoordinator(self.process(skew_s))

    def move(self, range_id, members):
        old = self.routes[range_id]
        former = (*old.former, old.members)
        self.routes[range_id] = Route(range_id, old.epoch + 1, "", tuple(members), former=former)
        return self.routes[range_id]

    def held(self, node, table, key):
        call = Fetch(Shelf(table.id, range_of(key, RANGE_COUNT)), Span(table.id, key))
        return Reading.of("siblings", next(iter(self.nodes[node].call(call).rows), None))

    def send(self, zone, node, call, deadline):
        loop, reply = asyncio.get_running_loop(), reply_by(node, deadline)

        def settle(setter, value):
            if not reply.done():
                setter(value)

        def arrive():
            if node in self.down:
                settle(reply.set_exception, NoReplyError(f"{node} crashed"))
                return
            try:
                result = self.nodes[node].call(call)
            except NodeDamagedError as error:
                settle(reply.set_exception, error)
                return
            self.calls.append((node, call, result))
            self.seen[type(call).__name__, str(getattr(result, "verdict", "ok"))] += 1
            if not self._happens():
                loop.call_later(self._delay_s(), settle, reply.set_result, result)

        if self.split_zone in (zone, self.zone_of[node]) and zone != self.zone_of[node]:
            return reply
        if node in self.down:
            loop.call_later(0.001, settle, reply.set_exception, NotSentError(f"{node} is down"))
        elif isinstance(call, Probe):
            loop.call_later(0.001, settle, reply.set_result, {})
        else:
            loop.call_later(self.delay_of(node, call) or self._delay_s(), arrive)
            if isinstance(call, Absorb | Remove) and self._happens(4):
                loop.call_later(self.chance.uniform(0, 30), arrive)
        return reply

    def _happens(self, weight=1):
        return self.chance.random() < self.unreliability * weight

    def _delay_s(self):
        return self.chance.random() * (self.chance.choice([0.5, 3, 30]) if self._happens() else 0.01)


def key_in(table, range_id, number=0):
    """The row key of a partition that lies in a range."""
    keys = (row_key(table, ItemKey(b"%d/%d" % (number, attempt))) for attempt in range(100))
    return next(key for key in keys if range_of(key, RANGE_COUNT) == range_id)


def simulate(nodes, story, *edits, seed=0):
    """Run `story(world)` on empty nodes. Each edit replaces a piece of the nodes' functions."""
    functions = function_source()
    for old, new in (VIRTUAL_CLOCK, *edits):
        assert old in functions
        functions = functions.replace(old, new)
    buffered = {name: BufferedNode(node, functions) for name, node in nodes.items()}
    errors = []

    async def run():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
        world = QuorumWorld(buffered, seed)
        return await story(world)

    try:
        result = run_in_virtual_time(run())
    finally:
        for node in buffered.values():
            node.close()
    assert errors == []
    return result
