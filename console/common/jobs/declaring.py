"""The way to declare and send a job. Celery is loaded only when the first one is sent.

Every worker runs the schedule on a thread. So each job must be safe to run twice, also at once. A job imports
its work inside its function, so that senders and a starting worker do not load the engine.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Generic, TypeVarTuple

from django.db import InterfaceError, OperationalError, connection

from console.common import pool
from console.common.jobs.locks import exclusively
from storeengine.errors import UnavailableError

logger = logging.getLogger(__name__)

Args = TypeVarTuple("Args")


@dataclass(frozen=True)
class JobRef(Generic[*Args]):
    """All that a sender needs. A layer declares one for a job that a higher layer carries out."""

    name: str

    def send(self, *args: *Args) -> bool:
        """Queue it, from any thread. Returns False, without retrying, if the broker cannot be reached."""
        from console.common.jobs import celery

        return celery.send(self.name, *args)

    def send_soon(self, *args: *Args) -> None:
        """From an event loop, for a job that also runs on a schedule: nobody learns if this is lost."""
        asyncio.get_running_loop().run_in_executor(None, self.send, *args)


@dataclass(frozen=True)
class Job(JobRef[*Args]):
    function: Callable[[*Args], None]
    every_s: float = 0
    when: Callable[[], bool] | None = None
    at_once: int = 1
    alone: bool = False

    def __call__(self, *args: *Args) -> None:
        with exclusively(self.name) if self.alone else nullcontext(True) as is_mine:
            if is_mine:
                self.function(*args)

    def attempt(self, *args: *Args) -> None:
        with pool.borrowed(), pool.pinned():
            try:
                self(*args)
            except (InterfaceError, OperationalError, UnavailableError) as error:
                logger.warning("%s stopped early: %s", self.name, error)
                connection.close()
            except Exception:
                logger.exception("%s failed", self.name)
                # The next job must not inherit whatever state that left.
                connection.close()

    def has_work(self) -> bool:
        try:
            return self.when is None or bool(self.when())
        except Exception as error:
            # The job will meet the same trouble, and report it.
            logger.debug("%s", error)
            connection.close()
            return True


JOBS: dict[str, Job[*tuple[Any, ...]]] = {}


def job(
    ref: JobRef[()] | None = None,
    *,
    every_s: float = 0,
    when: Callable[[], bool] | None = None,
    at_once: int = 1,
    alone: bool = False,
) -> Callable[[Callable[[*Args], None]], Job[*Args]]:
    """Make a function in a `tasks.py` a job. Messages call it by the function's name, or by that of `ref`.

    With `every_s` it is scheduled, and `when` is first asked whether there is work: one query is far cheaper
    than a message. A worker always has room for `at_once` runs of the job, and never for more. A run of a
    job that is `alone` does nothing while any worker has another.
    """

    def register(function: Callable[[*Args], None]) -> Job[*Args]:
        name = ref.name if ref else function.__name__
        if name in JOBS:
            raise ValueError(f"Two jobs are named {name}.")
        JOBS[name] = declared = Job(name, function, every_s, when, at_once, alone)
        return declared

    return register
