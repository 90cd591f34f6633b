"""Ids for what a restore writes, and clearing the nodes of a restore that did not finish."""

from django.db import transaction

from console.archive.models import Reservation
from console.archive.retries import patiently
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from storeengine.items.schema import part_id
from storeengine.leader.schemas import commit_schema
from storeengine.nodes.records import DELETED_VERSION, SchemaVersion


def reserve(last_serial: int) -> int:
    """The archive's own ids will not do: this cluster's nodes may know them as deleted."""
    return Reservation.objects.create(id=entries.next_id(), last_serial=last_serial).id


def abandon_all() -> None:
    """Mark their rows as deleted. The job that clears deleted tables does the rest."""
    for pk in Reservation.objects.values_list("pk", flat=True):
        with transaction.atomic():
            # The lock waits out a restore whose commit is under way, and whose rows are then in use.
            if reservation := Reservation.objects.select_for_update().filter(pk=pk).first():
                patiently(_delete, reservation)
                reservation.delete()


async def _delete(cluster: ClusterClient, reservation: Reservation) -> None:
    parts = [part_id(reservation.id, serial) for serial in range(1, reservation.last_serial + 1)]
    await commit_schema(cluster.coordinator, SchemaVersion(reservation.id, DELETED_VERSION), dropped=parts)
