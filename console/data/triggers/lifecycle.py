"""Making and changing triggers, and telling one what to do with a batch that blocks it."""

from functools import partial

from django.db import IntegrityError, transaction
from msgspec.structs import replace
from rest_framework.serializers import ValidationError

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.triggers import streams
from console.data.triggers.models import Place, Trigger
from console.data.triggers.records import STREAM_ONLY, Progress, Settings, to_text
from console.data.triggers.tasks import deliver_triggers
from storeengine import errors
from storeengine.items.types import Document

MAX_TRIGGERS = 100
QUEUE_BATCH = 10


def create(name: str, changes: Document, table: str = "", queue: str = "", start: str = "latest") -> Trigger:
    """Every change that is made after this returns is delivered."""
    if Trigger.in_sandbox.count() >= MAX_TRIGGERS:
        raise errors.LimitExceededError(f"There is a limit of {MAX_TRIGGERS} triggers. Delete one first.")
    trigger = Trigger(name=name, table=table, queue=queue)
    progress = runtime.run(partial(_first_place, trigger, start))
    try:
        with transaction.atomic():
            change(trigger, ({"batch_size": QUEUE_BATCH} if queue else {}) | changes)
            Place.objects.create(trigger=trigger, progress_text=to_text(progress))
    except IntegrityError:
        raise errors.ResourceInUseError(f"There is already a trigger {name}.") from None
    return trigger


def change(trigger: Trigger, changes: Document) -> None:
    changes = dict(changes)
    trigger.url, trigger.enabled = changes.pop("url", trigger.url), changes.pop("enabled", trigger.enabled)
    settings = replace(trigger.settings, **changes)
    if trigger.queue:
        _check_for_queue(trigger.queue, settings)
    if name := changes.get("failure_queue"):
        _check_failure_queue(name)
    trigger.settings_text = to_text(settings)
    trigger.save()
    if trigger.url and trigger.enabled:
        transaction.on_commit(deliver_triggers.send)


@transaction.atomic
def order(trigger: Trigger, batch_id: str, what: str) -> None:
    place = Place.objects.select_for_update().filter(pk=trigger.pk).first()
    if place is None or all(block.id != batch_id for block in place.progress.blocks.values()):
        raise errors.ResourceInUseError("That batch no longer blocks the trigger, so nothing was done.")
    place.orders[batch_id] = what
    place.save(update_fields=["orders"])


async def _first_place(trigger: Trigger, start: str, cluster: ClusterClient) -> Progress:
    try:
        if trigger.queue:
            await cluster.queues.find(trigger.queue, fresh=True)
            return Progress()
        arn = await streams.latest_arn(cluster, trigger.table, fresh=True)
    except (errors.ResourceNotFoundError, errors.ValidationError) as error:
        raise ValidationError({"queue" if trigger.queue else "table": [error.message]}) from error
    return Progress(arn, await streams.ends(cluster, arn) if start == "latest" else {})


def _check_for_queue(queue: str, settings: Settings) -> None:
    for name in STREAM_ONLY:
        if getattr(settings, name) is not getattr(Settings(), name):
            raise ValidationError({name: ["This is only for a stream. A queue has its dead-letter queue."]})
    if queue.endswith(".fifo") and (settings.window_s or settings.batch_size > QUEUE_BATCH):
        name = "window_s" if settings.window_s else "batch_size"
        raise ValidationError({name: [f"A FIFO queue has batches of up to {QUEUE_BATCH}, and no window."]})
    if settings.batch_size > QUEUE_BATCH and not settings.window_s:
        raise ValidationError({"window_s": [f"A batch of more than {QUEUE_BATCH} messages needs a window."]})


def _check_failure_queue(name: str) -> None:
    if name.endswith(".fifo"):
        raise ValidationError({"failure_queue": ["It must be a standard queue, as in Lambda."]})
    try:
        runtime.run(lambda cluster: cluster.queues.find(name, fresh=True))
    except errors.ResourceNotFoundError as error:
        raise ValidationError({"failure_queue": [error.message]}) from error
