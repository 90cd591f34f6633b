"""Drills and experiments take turns, because each one's faults would spoil the other's findings."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from console.lab.drills.models import Run
from console.lab.experiments.models import ExperimentRun
from storeengine.errors import ResourceInUseError


@contextmanager
def taking_turn() -> Iterator[None]:
    """A transaction in which to create a run. Raises ResourceInUseError while another is unfinished."""
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended('turns', 0))")
        drill = Run.objects.exclude(state=Run.State.FINISHED).only("drill").first()
        if other := drill or ExperimentRun.objects.filter(ended_at=None).first():
            raise ResourceInUseError(f"One drill or experiment runs at a time, and {other} is not over.")
        yield
