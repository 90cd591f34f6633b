"""A run owns every table and queue whose name starts with its prefix, and so nothing has to list them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from console.cluster import faults, runtime
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.tables.models import CatalogEntry
from console.common import waiting
from console.data.tables import directory
from console.lab.runs import regions
from console.lab.runs.models import BaseRun
from storeengine.errors import ResourceInUseError, ResourceNotFoundError, ValidationError

_DELETION_S = 15


def clean_up(run: BaseRun) -> None:
    """End its faults and delete its tables, queues and Regions. It is safe to repeat, from any process."""
    faults.end_owned(run.owner)
    for queue in QueueEntry.objects.filter(name__startswith=run.prefix):
        _delete_queue(queue.name)
    regions.delete_global_tables(run.prefix)
    tables = CatalogEntry.objects.filter(name__startswith=run.prefix)
    # The engine finishes a deletion by itself. Waiting for it only spares the user the sight.
    for _ in waiting.tries(_DELETION_S, every_s=0.25, give_up=lambda: not tables.exists()):
        with ThreadPoolExecutor() as threads:
            list(threads.map(_delete, tables.filter(deleting=False).values_list("name", flat=True)))
    if run.takes_turns:
        regions.give_back()


def _delete(table: str) -> None:
    # Somebody may have protected it from deletion. It is then theirs, and must not keep the run open.
    with suppress(ResourceNotFoundError, ResourceInUseError, ValidationError):
        directory.delete(table)


def _delete_queue(name: str) -> None:
    with suppress(ResourceNotFoundError):
        runtime.run(lambda cluster: cluster.queues.delete_queue(name))
