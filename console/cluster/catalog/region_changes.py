"""Adding and removing Regions. Processes load the list with their faults."""

from collections.abc import Sequence

from django.conf import settings
from django.db import connection, transaction

from console.cluster import events
from console.cluster.catalog import region_list
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.models import Region
from console.common import region_names
from console.common.notifications import Topic, notify
from storeengine import sandboxes
from storeengine.errors import LimitExceededError, ResourceInUseError, ResourceNotFoundError, ValidationError


def ensure(names: Sequence[str]) -> None:
    """At a start. It adds those that are missing, and removes none."""
    home = settings.RINGSIDE_REGION
    if names and names[0] != home:
        raise ValidationError(f"The home Region is {home}, so the list of Regions must begin with it.")
    if Region.objects.filter(name=home).exists():
        raise ValidationError(
            f"{home} is one of this cluster's other Regions, so it cannot become the home Region. "
            "Start with the home Region that the cluster had."
        )
    add(names)


@transaction.atomic
def add(names: Sequence[str]) -> list[str]:
    """Returns those that are new."""
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {Region._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
    known = region_list.names()
    new = [name for name in names if name not in known]
    if len(known) - 1 + len(new) > region_names.MAX_OTHERS:
        raise LimitExceededError(f"{region_names.TOO_MANY} This one has {', '.join(known)}.")
    for name in new:
        Region.objects.create(name=name)
        events.record("region", f"Region {name} was added. {effect_of_adding(name)}")
        notify(Topic.FAULTS)
    return new


def effect_of_adding(name: str) -> str:
    return (
        f"Clients that sign for {name} now see its own tables and queues, "
        f"and no longer those of {settings.RINGSIDE_REGION}."
    )


@transaction.atomic
def remove(name: str) -> None:
    if name == settings.RINGSIDE_REGION:
        raise ValidationError("The home Region cannot be removed.")
    # This waits for whatever is being made there. See `region_list.hold`.
    if (region := Region.objects.select_for_update().filter(name=name).first()) is None:
        raise ResourceNotFoundError(f"This cluster has no Region {name}.")
    if held := _one_thing_in(name):
        raise ResourceInUseError(f"Only an empty Region can be removed, and {name} holds {held}.")
    # Nobody can delete a system backup, so one must not keep its Region for weeks.
    BackupEntry.everywhere.filter(region=name).update(status=BackupEntry.Status.DELETED)
    region.delete()
    events.record("region", f"Region {name} was removed.")
    notify(Topic.FAULTS)


def _one_thing_in(region: str) -> str:
    backups = BackupEntry.everywhere.filter(expires_at=None).exclude(status=BackupEntry.Status.DELETED)
    for noun, found in (
        ("the table", CatalogEntry.everywhere.filter(deleting=False).values_list("name", "sandbox")),
        ("the queue", QueueEntry.everywhere.values_list("name", "sandbox")),
        ("a backup of the table", backups.values_list("table_name", "sandbox")),
    ):
        for name, sandbox in found.filter(region=region).order_by("-sandbox")[:1]:
            place = f" in sandbox {sandbox}" if sandbox > 0 else " in a sandbox's save"
            return f"{noun} {name}{'' if sandbox == sandboxes.DEFAULT else place}"
    return ""
