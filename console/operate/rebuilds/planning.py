"""What a rebuild would do now. It is named by a digest, so that only what was shown is ever started."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

import msgspec

from console.cluster import runtime
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.cluster.control.ring_records import route_of
from console.cluster.health.verdict import listed
from console.cluster.models import Rebuild
from console.cluster.ring.layout import Layout
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.leader.coordinator import all_of
from storeengine.leader.rebuilds import Seed, choose_seed
from storeengine.leader.topology import Route
from storeengine.nodes.calls import Probe, Totals
from storeengine.nodes.damage_calls import Verify, whole_range_deadline
from storeengine.nodes.errors import NodeError
from storeengine.nodes.records import ReplicaState
from storeengine.ring.members import node_name
from storeengine.ring.plans import RingError


@dataclass(frozen=True, slots=True)
class Plan:
    seeds: list[Seed]
    tables: list[Table]
    """Those whose global indexes are made anew."""
    broken_backups: list[BackupEntry]
    shown: Document

    @property
    def digest(self) -> str:
        whole = [self.shown, msgspec.to_builtins(self.seeds), [one.id for one in self.broken_backups]]
        return sha256(json.dumps(whole).encode()).hexdigest()[:16]

    def describe(self) -> Document:
        return {"plan": self.digest, **self.shown}


def lost_routes(layout: Layout) -> list[Route]:
    existing = {node.member for node in layout.nodes.values()}
    return [route for route in map(route_of, layout.ranges) if route.is_lost(existing)]


def wanted_route(layout: Layout, range_id: int) -> Route:
    """With the members that the ring's plan has for it."""
    return Route(range_id, 0, "", tuple(layout.nodes[name].member for name in layout.placement[range_id]))


def seeds_of(rebuild: Rebuild) -> list[Seed]:
    return msgspec.convert(rebuild.seeds, list[Seed])


def plan() -> Plan:
    """Raises RingError if there is nothing to rebuild, or too few nodes answer."""

    async def probe(cluster: ClusterClient) -> dict[str, dict[int, ReplicaState]]:
        await cluster.load_ring()
        return await cluster.replicas.ask_all(Probe())

    layout = Layout.read()
    held = runtime.run(probe)
    silent = [name for name, node in layout.nodes.items() if node.member not in held]
    if not (lost := lost_routes(layout)):
        if any(route_of(one).is_lost(held) for one in layout.ranges):
            raise RingError(
                f"Some ranges wait for {listed(silent)}, whose disks have not been given up. First end any "
                "wipe fault, bring back what can come back, and replace the rest with force."
            )
        raise RingError("No range has lost most of its disks, so there is nothing to rebuild.")
    seeds = [_seed(wanted_route(layout, route.range_id), held) for route in lost]
    ranges = [_describe(layout, route, seed) for route, seed in zip(lost, seeds, strict=True)]
    tables = [table for table in entries.everywhere() if _is_indexed(table)]
    damaged = runtime.run(partial(_damaged_tables, seeds))
    ranges = [one | {"damaged": bool(damaged[one["range"]])} for one in ranges]
    broken = _broken_backups(layout, seeds, set().union(*damaged.values()))
    losses = _losses(ranges, len(layout.ranges), silent, tables, broken)
    return Plan(seeds, tables, broken, {"ranges": ranges, "losses": losses})


def _seed(wanted: Route, held: Mapping[str, Mapping[int, ReplicaState]]) -> Seed:
    range_id = wanted.range_id
    if not wanted.is_quorum(held):
        silent = listed([node_name(member) for member in wanted.members if member not in held])
        raise RingError(
            f"Range {range_id} cannot be rebuilt without {silent}. "
            "Bring back what does not answer, or replace it."
        )
    earlier = Rebuild.objects.filter(seeds__contains=[{"range_id": range_id}])
    starts = [seed.start for one in earlier for seed in seeds_of(one) if seed.range_id == range_id]
    return choose_seed(
        wanted, {node: states[range_id] for node, states in held.items()}, max(starts, default=0)
    )


def _describe(layout: Layout, route: Route, seed: Seed) -> Document:
    kind = "none" if not seed.last.position else "replica" if seed.member in route.voters else "older"
    return {
        "range": route.range_id,
        "copy": kind,
        "node": None if kind == "none" else node_name(seed.member),
        "last_epoch": seed.last.epoch,
        "last_position": seed.last.position,
        "replicas": list(layout.placement[route.range_id]),
    }


async def _damaged_tables(seeds: Sequence[Seed], cluster: ClusterClient) -> dict[int, set[int]]:
    """By range, the ids of what has rows that the seed lacks or cannot vouch for."""

    async def verify(seed: Seed) -> tuple[int, set[int]]:
        zone, call = cluster.topology.zone_of.get(seed.member, ""), Verify(seed.range_id)
        try:
            failures = await cluster.network.send(zone, seed.member, call, whole_range_deadline())
        except NodeError as error:
            raise RingError(f"The copy of range {seed.range_id} cannot be checked now: {error}.") from error
        return seed.range_id, {table_id for table_id, _ in failures}

    return dict(await all_of(map(verify, seeds)))


def _is_indexed(table: Table) -> bool:
    # A restore starts again, and writes its own index entries.
    return bool(table.definition.global_indexes) and not (table.deleting or table.definition.is_restoring)


def _broken_backups(layout: Layout, seeds: Sequence[Seed], damaged_ids: Collection[int]) -> list[BackupEntry]:
    """Those that are damaged, or of which the leaders and the seeds together hold less than was stored."""
    holders = {one.id: one.leader for one in layout.ranges} | {seed.range_id: seed.member for seed in seeds}

    def size_bytes(backup_id: int) -> int:
        totals = runtime.run(lambda cluster: cluster.replicas.ask_all(Totals(backup_id)))
        for range_id, member in holders.items():
            if member not in totals:
                raise RingError(
                    f"Range {range_id} does not answer, so it is not known which backups are whole."
                )
        return sum(totals[member].get(range_id, (0, 0))[1] for range_id, member in holders.items())

    def is_whole(entry: BackupEntry) -> bool:
        found = size_bytes(entry.id)
        # A system backup was once a table, so an older copy of it can also hold too much.
        return found == entry.size_bytes if entry.expires_at else found >= entry.size_bytes

    available = BackupEntry.everywhere.filter(status=BackupEntry.Status.AVAILABLE)
    return [entry for entry in available if entry.id in damaged_ids or not is_whole(entry)]


def _losses(
    ranges: list[Document],
    range_count: int,
    silent: list[str],
    tables: list[Table],
    broken: list[BackupEntry],
) -> list[str]:
    def share(kind: str) -> str:
        count = sum(one["copy"] == kind for one in ranges)
        return f"In {count} of {range_count} ranges" if count else ""

    indexes = [
        f"{index.name} of {table.name}" for table in tables for index in table.definition.global_indexes
    ]
    names = [f"{entry.name} of {entry.table_name}" for entry in broken]
    histories = [table.name for table in entries.everywhere(has_recovery=True, deleting=False)]
    damaged = [f"range {one['range']}" for one in ranges if one["damaged"]]
    candidates = [
        (share("replica"), "one replica is left. Acknowledged writes that only the lost disks had are gone."),
        (share("older"), "only an older copy is left. Everything that was written after it is gone."),
        (share("none"), "no copy is left. They start empty: all of their items and messages are gone."),
        (damaged and "What is left", f"of {listed(damaged)} is damaged. The damaged rows are dropped."),
        (
            listed(silent),
            "cannot be asked. A newer copy there would be discarded, so bring back what you can first.",
        ),
        (
            "Items of leader tables",
            "that were changed or deleted may come back, and so may messages of queues.",
        ),
        ("A transaction", "may be left in part, if some of its items or its decision were in these ranges."),
        ("Streams", "lose the records of lost writes, and make none for undoing them."),
        ("Sequences", "in these ranges are paused until you confirm their next number."),
        (indexes and "Global indexes", f"are filled anew, and cannot be read until then: {listed(indexes)}."),
        (
            histories and "Point-in-time recovery",
            f"starts again with no history, and restores from that are cancelled: {listed(histories)}.",
        ),
        (names and "Backups", f"that are no longer whole are deleted: {listed(names)}."),
        (names and "A table", "that is still being restored from one of them is deleted too."),
    ]
    return [f"{subject} {words}" for subject, words in candidates if subject]
