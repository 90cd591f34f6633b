"""Starting a rebuild. All that it changes in the catalog happens here, before any range serves again."""

import time

import msgspec
from django.db import transaction

from console.cluster import events
from console.cluster.catalog.backups import entries as backups
from console.cluster.catalog.backups.models import BackupEntry, RestoreProgress
from console.cluster.catalog.tables import entries
from console.cluster.models import Event, Rebuild
from console.cluster.ring.layout import Layout
from console.operate.rebuilds import planning
from console.operate.rebuilds.tasks import rebuild_ranges
from storeengine import regions
from storeengine.operations.storage.reindexing import reindexed
from storeengine.operations.tables.recovery import with_new_history
from storeengine.ring.plans import RingError


def start(digest: str, started_by: str) -> tuple[Rebuild, bool]:
    """The rebuild of the plan with this digest, and whether it is new. Raises RingError if outdated."""
    started = Rebuild.objects.filter(plan=digest)
    if repeated := started.first():
        return repeated, False
    # Before the lock, which holds up failovers.
    plan = planning.plan()
    with transaction.atomic():
        lost = [route.range_id for route in planning.lost_routes(Layout.locked())]
        if repeated := started.first():
            return repeated, False
        if plan.digest != digest or lost != [seed.range_id for seed in plan.seeds]:
            raise RingError(
                "The cluster has changed since that plan was shown. Nothing was done. Look again."
            )
        rebuild = _record(plan, started_by)
        for table in plan.tables:
            with regions.place_of(table):
                entries.update(table.name, lambda current: reindexed(current.definition))
        for table in entries.everywhere(has_recovery=True, deleting=False):
            with regions.place_of(table):
                entries.update(table.name, lambda current: with_new_history(current.definition, time.time()))
        _discard_backups(plan)
    # The job also runs on a schedule, so it does not matter if this is lost.
    rebuild_ranges.send()
    return rebuild, True


def _record(plan: planning.Plan, started_by: str) -> Rebuild:
    range_ids = [seed.range_id for seed in plan.seeds]
    # Whatever an earlier rebuild has yet to do is still lost, and so part of this one.
    Rebuild.objects.exclude(waiting=[]).update(waiting=[])
    message = f"{started_by} has started to rebuild {len(range_ids)} ranges from what is left of them."
    events.record("ring", message, level=Event.Level.WARNING, ranges=range_ids)
    return Rebuild.objects.create(
        plan=plan.digest,
        shown=plan.shown,
        seeds=msgspec.to_builtins(plan.seeds),
        waiting=range_ids,
        started_by=started_by,
    )


def _discard_backups(plan: planning.Plan) -> None:
    """Copies that are under way start again, as what they have written so far may be lost."""
    for entry in plan.broken_backups:
        BackupEntry.everywhere.filter(id=entry.id).update(status=BackupEntry.Status.DELETED)
        message = f"Backup {entry.name} of table {entry.table_name} was deleted, as a part of it was lost."
        with regions.place_of(entry):
            events.record("table", message, level=Event.Level.WARNING)
    for entry in BackupEntry.everywhere.filter(status=BackupEntry.Status.CREATING):
        backups.start_again(entry.id)
    RestoreProgress.objects.all().delete()
