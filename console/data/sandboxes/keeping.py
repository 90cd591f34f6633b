"""Keeping large tables through a reset, and undoing only what has changed in them.

Such a table is first *frozen*: nodes get a version that the catalog does not have yet, so they refuse every
request until the swap. Nobody sees it half undone. There is no way back from that, so the save notes it
first, and whatever then goes wrong is mended by a reset that writes every table anew.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from django.db.models import F

from console.cluster import runtime
from console.cluster.catalog.sandboxes.models import Annex, Sandbox
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Rebuild
from storeengine import sandboxes
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.leader.coordinator import all_of
from storeengine.leader.cuts.service import CutLostError
from storeengine.leader.intents import intents_of
from storeengine.leader.schemas import SchemaChange, commit_together
from storeengine.nodes.records import SchemaVersion
from storeengine.operations.backups.reverting import Undoing

MIN_ITEMS = 1000
"""A smaller table is soon written anew, and serves meanwhile."""

# Far enough that no UpdateTable thaws a table meanwhile.
_VERSION_STEP = 1000
_MAX_VERSION = 1 << 30


def is_worth_keeping(table: Table, item_count: int) -> bool:
    """A leaderless table has no log, and a stream must start again."""
    definition = table.definition
    is_settled = table.status == "ACTIVE" and all(index.state == "active" for index in definition.indexes)
    return item_count >= MIN_ITEMS and is_settled and not definition.replication and not definition.streams


def marks_of(revisions: Iterable[tuple[int, int]], positions: Sequence[int], rebuilds: int) -> Document:
    """These tables, by id and revision, are as they were saved at these positions of the logs."""
    return {"revisions": list(revisions), "positions": list(positions), "rebuilds": rebuilds}


def plan(sandbox: Sandbox, save: Annex) -> Undoing:
    marks = save.marks
    # Stale reads would go on showing what was undone.
    if (
        marks
        and not save.is_undoing
        and not sandbox.stale_ms
        and marks["rebuilds"] == Rebuild.objects.count()
    ):
        with sandboxes.entered(sandbox.pk):
            current = tables.load(deleting=False)
        same = [one for one in current if [one.id, one.revision] in marks["revisions"]]
        undoing = Undoing((one for one in same if one.version < _MAX_VERSION), marks["positions"])
        with suppress(CutLostError):
            if undoing.tables:
                runtime.run(lambda cluster: undoing.follow(cluster.cuts))
            return undoing
    return Undoing([], [])


def freeze_and_undo(save: Annex, undoing: Undoing) -> None:
    if undoing.tables:
        save.is_undoing = True
        Annex.objects.filter(id=save.id).update(is_undoing=True)
        runtime.run(partial(_freeze_and_undo, undoing))


async def _freeze_and_undo(undoing: Undoing, cluster: ClusterClient) -> None:
    coordinator = cluster.coordinator
    schemas = [SchemaVersion(one.id, one.version + _VERSION_STEP) for one in undoing.tables.values()]
    await commit_together(coordinator, [SchemaChange(schema) for schema in schemas])
    for schema in schemas:
        # A transaction that was prepared before may still write.
        held = intents_of(schema.table_id)
        await all_of(cluster.stores.intents.outwait(one, held) for one in coordinator.topology.routes)
    await undoing.follow(cluster.cuts)
    if len(undoing.tables) < len(schemas):
        raise UnavailableError("A table changed too much meanwhile.")
    for schema in schemas:
        await undoing.undo(coordinator, schema)


def thaw(kept: Iterable[Table], resets: int) -> None:
    """Within the swap."""
    for table in kept:
        version = table.version + _VERSION_STEP
        if not CatalogEntry.everywhere.filter(id=table.id, revision=table.revision).update(
            version=version, committed_version=version, revision=F("revision") + 1, resets=resets
        ):
            raise UnavailableError(f"The table {table.name} was changed meanwhile.")
