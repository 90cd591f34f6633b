"""What a run needs of the cluster. The run may itself have taken the control database down."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from typing import Protocol, TypeVar

from django.db import InterfaceError, OperationalError, connection

from console.cluster import faults, runtime
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.health import surveys, verdict
from console.cluster.models import Node, Range
from console.data.tables import directory
from console.lab.drills.models import Run
from console.lab.drills.roles import Cast
from storeengine.errors import ResourceInUseError, ResourceNotFoundError, UnavailableError, ValidationError
from storeengine.ring.members import node_name

T = TypeVar("T")

OUTAGE_ERRORS = (InterfaceError, OperationalError, UnavailableError)

_PATIENCE_S = 60
_DELETION_S = 15
_POLL_S = 0.25
_SILENT_ENGINE_S = 5


class Tenant(Protocol):
    """A run of a drill or of an experiment."""

    @property
    def owner(self) -> str: ...

    @property
    def prefix(self) -> str: ...


def persistently(work: Callable[[], T]) -> T:
    """Repeat `work` through an outage of the control database."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            return work()
        except OUTAGE_ERRORS:
            connection.close()
            if time.monotonic() > deadline:
                raise
            time.sleep(_POLL_S)


def cast(seed: int) -> Cast:
    return Cast(dict(Node.objects.values_list("name", "zone")), Random(seed), leads())


def leads() -> Counter[str]:
    return Counter(map(node_name, Range.objects.values_list("leader", flat=True)))


def wait_until_healthy(timeout_s: float, give_up: Callable[[], bool], *, settled: bool = False) -> str:
    """What is still wrong when the time is up, or nothing. `settled` also wants every hint delivered."""
    deadline = time.monotonic() + timeout_s
    while (ailment := persistently(lambda: _ailment(settled))) and time.monotonic() < deadline:
        if give_up():
            break
        time.sleep(_POLL_S)
    return ailment


def foreign_fault(run: Run) -> str:
    fault = faults.in_force().exclude(owner=run.owner).first()
    return f"The {fault} is in force, and is not this drill's." if fault else ""


def clean_up(run: Tenant) -> None:
    """End its faults and delete its tables and queues. It is safe to repeat, from any process."""
    faults.end_owned(run.owner)
    for queue in QueueEntry.objects.filter(name__startswith=run.prefix):
        _delete_queue(queue.name)
    tables = CatalogEntry.objects.filter(name__startswith=run.prefix)
    deadline = time.monotonic() + _DELETION_S
    # The engine finishes a deletion by itself. Waiting for it only spares the user the sight.
    while tables.exists() and time.monotonic() < deadline:
        with ThreadPoolExecutor() as threads:
            list(threads.map(_delete, tables.filter(deleting=False).values_list("name", flat=True)))
        time.sleep(_POLL_S)


def _delete(table: str) -> None:
    # Somebody may have protected it from deletion. It is then theirs, and must not keep the run open.
    with suppress(ResourceNotFoundError, ResourceInUseError, ValidationError):
        directory.delete(table)


def _delete_queue(name: str) -> None:
    with suppress(ResourceNotFoundError):
        runtime.run(lambda cluster: cluster.queues.delete_queue(name))


def _ailment(settled: bool) -> str:
    now, engine = surveys.survey(), surveys.latest()
    if engine is None or now["observed_at"] - engine["observed_at"] > _SILENT_ENGINE_S:
        return "The engine is not reporting."
    if dead := [role for role, count in now["processes"].items() if not count]:
        return verdict.WITHOUT[dead[0]]
    if unwell := [f"{node['name']} is {node['state']}" for node in now["nodes"] if node["state"] != "live"]:
        return f"{', '.join(unwell)}."
    if now["unavailable"] or now["under_replicated"]:
        return f"Ranges unavailable: {now['unavailable']}; under-replicated: {now['under_replicated']}."
    if now["changes"]:
        return "Ranges are moving."
    return f"Hints not delivered: {now['hints']}." if settled and now["hints"] else ""
