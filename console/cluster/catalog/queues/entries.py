"""Reading and changing the queues' rows. Every change is announced to the processes that cache them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from console.cluster import events
from console.cluster.catalog import region_list
from console.cluster.catalog.queues.models import AbandonedStorage, QueueEntry
from console.cluster.catalog.tables.entries import next_id
from console.common.notifications import Topic, notify
from console.common.sandboxed import subject
from storeengine.queues.definitions import ACTIVE_STATUSES, MoveTask, Queue, QueueSettings
from storeengine.queues.errors import OverLimitError, QueueNotFoundError

MAX_QUEUES = 2500


def load(name: str = "") -> list[Queue]:
    """One queue of the current Region, or all of them if `name` is empty."""
    found = QueueEntry.objects.filter(name=name) if name else QueueEntry.objects.all()
    return [_queue(entry) for entry in found]


def in_sandbox() -> list[Queue]:
    """Those of the current sandbox, in all Regions."""
    return [_queue(entry) for entry in QueueEntry.in_sandbox.all()]


def everywhere() -> list[Queue]:
    """But for those in annexes, which must stay as they are."""
    return [_queue(entry) for entry in QueueEntry.everywhere.filter(sandbox__gte=0)]


def with_active_moves() -> list[Queue]:
    found = QueueEntry.everywhere.filter(sandbox__gte=0, moves__0__status__in=ACTIVE_STATUSES)
    return [_queue(entry) for entry in found]


@transaction.atomic
def create(name: str, settings: QueueSettings, tags: Mapping[str, str]) -> Queue:
    region_list.hold()
    queue_id, now = next_id(), timezone.now()
    fields = {"id": queue_id, "storage_id": queue_id, "created_at": now, "modified_at": now}
    entry, is_new = QueueEntry.objects.get_or_create(
        name=name, defaults={**fields, "settings": settings.to_document(), "tags": json.dumps(dict(tags))}
    )
    if is_new:
        if QueueEntry.objects.count() > MAX_QUEUES:
            raise OverLimitError(f"There is a limit of {MAX_QUEUES} queues.")
        events.record("queue", f"Queue {name} was created.")
        notify(Topic.QUEUES, subject(name))
    return _queue(entry)


@transaction.atomic
def update(name: str, change: Callable[[Queue], Queue]) -> Queue:
    entry = _lock(name)
    old = _queue(entry)
    new = change(old)
    if new.settings != old.settings:
        entry.settings, entry.modified_at = new.settings.to_document(), timezone.now()
    entry.tags, entry.moves = json.dumps(dict(new.tags)), [asdict(task) for task in new.moves]
    return _save(entry)


@transaction.atomic
def abandon(name: str, *, keep_queue: bool) -> tuple[Queue, Queue | None]:
    """Returns the queue as it was, and as it is."""
    entry = _lock(name)
    old = _queue(entry)
    AbandonedStorage.objects.create(id=entry.storage_id)
    events.record("queue", f"Queue {name} was {'purged' if keep_queue else 'deleted'}.")
    if keep_queue:
        entry.storage_id = next_id()
        return old, _save(entry)
    entry.delete()
    notify(Topic.QUEUES, subject(name))
    return old, None


def forget_storage(storage_id: int) -> None:
    AbandonedStorage.objects.filter(id=storage_id).delete()


def _lock(name: str) -> QueueEntry:
    if (entry := QueueEntry.objects.select_for_update().filter(name=name).first()) is None:
        raise QueueNotFoundError(name)
    return entry


def _save(entry: QueueEntry) -> Queue:
    entry.revision += 1
    entry.save()
    notify(Topic.QUEUES, subject(entry.name))
    return _queue(entry)


def _queue(entry: QueueEntry) -> Queue:
    return Queue(
        id=entry.id,
        name=entry.name,
        storage_id=entry.storage_id,
        settings=QueueSettings.from_document(entry.settings),
        tags=json.loads(entry.tags),
        created_at=entry.created_at.timestamp(),
        modified_at=entry.modified_at.timestamp(),
        revision=entry.revision,
        sandbox=entry.sandbox,
        region=entry.region,
        moves=tuple(MoveTask(**task) for task in entry.moves),
    )
