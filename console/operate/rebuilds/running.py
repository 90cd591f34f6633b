"""Seeing a rebuild through. Every step may be repeated, so any worker can go on where another died."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from console.cluster import events, runtime
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Range, Rebuild
from console.cluster.ring.layout import Layout
from console.operate.rebuilds.planning import seeds_of, wanted_route
from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader import rebuilds
from storeengine.leader.cursors import Backlog
from storeengine.leader.rebuilds import Seed
from storeengine.leader.replication import ReplicationError
from storeengine.leader.schemas import commit_schema
from storeengine.leader.topology import Route
from storeengine.nodes.errors import NodeError
from storeengine.operations.global_tables.applying import Applier
from storeengine.operations.global_tables.mending import mend
from storeengine.operations.storage.rows import schema_of
from storeengine.sequences.records import TABLE as SEQUENCES
from storeengine.sequences.restoring import as_restored


def carry_on(should_stop: Callable[[], bool]) -> None:
    for rebuild in Rebuild.objects.filter(ended_at=None):
        obstacles = []
        for seed in seeds_of(rebuild):
            if should_stop():
                return
            try:
                _bring_back(rebuild.id, seed)
            except (NodeError, ReplicationError) as error:
                obstacles.append(f"Range {seed.range_id} waits: {error}.")
        try:
            if not obstacles:
                _finish(rebuild)
        except RequestError as error:
            obstacles.append(str(error))
        Rebuild.objects.filter(id=rebuild.id).update(obstacle=" ".join(obstacles))


def _bring_back(rebuild_id: int, seed: Seed) -> None:
    async def plant(term: Route, cluster: ClusterClient) -> None:
        await cluster.load_ring()
        zone = cluster.topology.zone_of.get(seed.member, "")
        await rebuilds.plant(cluster.network, zone, term, seed, pausing)

    pausing = {table.id: partial(_paused, table) for table in entries.everywhere() if table.name == SEQUENCES}
    if term := _issue(rebuild_id, seed.range_id):
        runtime.run(partial(plant, term))
        _publish(rebuild_id, term)


def _paused(table: Table, value: bytes) -> bytes:
    """Like a restored counter, the seed's may be behind the numbers that were given out."""
    return as_restored(table, StoredItem(value)).encoded


@transaction.atomic
def _issue(rebuild_id: int, range_id: int) -> Route | None:
    """A fresh epoch for the range, unless it is back already. A later one would restart a log that serves."""
    layout = Layout.locked()
    if range_id not in Rebuild.objects.get(id=rebuild_id).waiting:
        return None
    epoch = layout.range(range_id).issued_epoch + 1
    Range.objects.filter(id=range_id).update(issued_epoch=epoch)
    return replace(wanted_route(layout, range_id), epoch=epoch)


@transaction.atomic
def _publish(rebuild_id: int, term: Route) -> None:
    """Make the copies the range's members. The engine loop then elects one of them, as after any failure."""
    layout = Layout.locked()
    one, rebuild = layout.range(term.range_id), Rebuild.objects.get(id=rebuild_id)
    is_current = one.issued_epoch == term.epoch and wanted_route(layout, one.id).members == term.members
    if not (is_current and one.id in rebuild.waiting):
        raise ReplicationError("the ring changed while it was copied")
    # Leaderless rows are still where the old members had them.
    one.former = [*one.former, *filter(None, [one.members, one.incoming])]
    one.members, one.incoming, one.learners, one.target = list(term.members), [], [], []
    one.epoch, one.leader = term.epoch, ""
    one.save()
    layout.save()
    rebuild.waiting.remove(one.id)
    rebuild.save(update_fields=["waiting"])


def _finish(rebuild: Rebuild) -> None:
    seeds = seeds_of(rebuild)
    runtime.run(partial(_retell_schemas, entries.everywhere(), seeds))
    runtime.run(partial(_mend_global_tables, entries.everywhere()))
    with transaction.atomic():
        Rebuild.objects.filter(id=rebuild.id).update(ended_at=timezone.now())
        range_ids = [seed.range_id for seed in seeds]
        events.record("ring", f"The rebuild of {len(seeds)} ranges is done.", ranges=range_ids)


async def _mend_global_tables(tables: list[Table], cluster: ClusterClient) -> None:
    backlog = Backlog(cluster.coordinator, settings.RINGSIDE_MAX_UNFED_ENTRIES // 4)
    await mend(
        Applier(cluster.stores.intents, cluster.globe, backlog, fed_from=cluster.notices.add),
        cluster.globe,
        tables,
    )


async def _retell_schemas(tables: list[Table], seeds: list[Seed], cluster: ClusterClient) -> None:
    coordinator, range_ids = cluster.coordinator, [seed.range_id for seed in seeds]
    index_ids = [table.storage_id(index) for table in tables for index in table.definition.indexes]
    await rebuilds.repeat_deletions(coordinator, seeds, index_ids)
    for table in tables:
        # The engine loop tells the ranges of a table that is changing, as one with global indexes now is.
        if table.status == "ACTIVE" and not table.definition.global_indexes:
            await commit_schema(coordinator, schema_of(table), range_ids=range_ids)
