"""Regions for a run that needs more than the cluster has. No other client signs for their names."""

from contextlib import suppress

from django.db import transaction

from console.cluster.catalog import region_changes, region_list
from console.cluster.catalog.tables import entries
from console.cluster.faults.standing import wait_for_reload
from storeengine import regions
from storeengine.errors import ResourceInUseError, ResourceNotFoundError

SCRATCH = ("lab-scratch-1", "lab-scratch-2")


def at_least(count: int) -> list[str]:
    """All of the cluster's, the home Region first, after adding what is missing."""
    names = region_list.names()
    if (missing := count - len(names)) > 0:
        names += region_changes.add([name for name in SCRATCH if name not in names][:missing])
        wait_for_reload()
    return names


@transaction.atomic
def delete_global_tables(prefix: str) -> None:
    """All replicas at once, as nobody wants what they have yet to send."""
    for table in entries.in_sandbox(is_global=True, deleting=False):
        if table.name.startswith(prefix):
            with regions.entered(table.region):
                entries.mark_deleting(table.name)


def give_back() -> None:
    """One in which somebody has made something meanwhile is theirs."""
    for name in set(SCRATCH).intersection(region_list.others()):
        with suppress(ResourceInUseError, ResourceNotFoundError):
            region_changes.remove(name)
