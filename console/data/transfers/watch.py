"""What a running job on a table must keep an eye on: a cancel, its worker's end, and its table."""

import random
import time

from console.cluster.catalog.tables import entries
from console.common.jobs.shutdown import worker_is_stopping
from console.data.transfers.models import ENDED, State, TableJob
from storeengine.errors import (
    OutcomeUnknownError,
    RequestError,
    ResourceNotFoundError,
    ThrottledError,
    TransactionConflictError,
    UnavailableError,
)
from storeengine.items.schema import Table

PASSING = (ThrottledError, UnavailableError, OutcomeUnknownError, TransactionConflictError)
MAX_OUTAGE_S = 300
_LOOK_EVERY_S = 0.25
_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 1.0
_MAX_CAUSE_CHARACTERS = 1000


class CancelledError(Exception):
    pass


class WorkerStoppingError(Exception):
    pass


class Watch:
    def __init__(self, job: TableJob) -> None:
        self._job = job
        self._looked_at = float("-inf")
        self._pause_s = _FIRST_PAUSE_S
        self._outage_began_at: float | None = None

    def table(self) -> Table:
        for table in entries.load(self._job.table):
            if table.uuid == self._job.table_uuid and not table.deleting:
                if table.resets != self._job.table_resets:
                    raise ResourceNotFoundError(f"The sandbox of {table.name} was reset.")
                return table
        raise ResourceNotFoundError(f"The table {self._job.table} was deleted.")

    def look(self) -> None:
        """Raises if the work must stop. It is cheap enough to call for every row."""
        if time.monotonic() - self._looked_at < _LOOK_EVERY_S:
            return
        self._looked_at = time.monotonic()
        stored = type(self._job).objects.filter(pk=self._job.pk)
        if not stored.exclude(state__in=(State.CANCELLING, *ENDED)).exists():
            raise CancelledError
        if worker_is_stopping():
            raise WorkerStoppingError
        self.table()

    def wait_out(self, error: RequestError) -> None:
        """Pause before another try. Throttling is waited out for ever, and an outage for a while."""
        if isinstance(error, ThrottledError):
            self._outage_began_at = None
            waiting = "The table is throttled, so this goes at the pace of its capacity."
        else:
            self._outage_began_at = self._outage_began_at or time.monotonic()
            if time.monotonic() - self._outage_began_at > MAX_OUTAGE_S:
                raise UnavailableError(
                    f"The cluster did not serve for {MAX_OUTAGE_S} seconds: {error.message}"
                )
            waiting = f"Waiting for the cluster: {printable(error.message)}"
        self._job.change(waiting=waiting)
        time.sleep(self._pause_s * random.uniform(0.5, 1))
        self._pause_s = min(2 * self._pause_s, _LONGEST_PAUSE_S)
        self.look()

    def made_progress(self) -> None:
        self._pause_s, self._outage_began_at = _FIRST_PAUSE_S, None


def printable(message: str) -> str:
    """A message may quote a file, which may hold what PostgreSQL refuses or a terminal obeys."""
    text = message[:_MAX_CAUSE_CHARACTERS]
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
