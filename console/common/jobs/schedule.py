"""The periodic jobs, queued by a thread of the worker.

Celery's own scheduler goes by the time of day, and so stands still after the clock is set back.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from celery import bootsteps

from console.common.jobs.declaring import JOBS, Job

logger = logging.getLogger(__name__)

FIRST_WITHIN_S = 10.0
"""A worker may not live for a whole period, so each job's first turn comes no later than this."""


class Schedule:
    def __init__(self, jobs: Iterable[Job[()]], send: Callable[[str], bool]) -> None:
        self._send = send
        self._due_at = {job: time.monotonic() + min(job.every_s, FIRST_WITHIN_S) for job in jobs}

    def tick(self) -> float:
        """Send the jobs that are due. Returns the seconds until the next."""
        now = time.monotonic()
        for job, due_at in self._due_at.items():
            if due_at <= now:
                is_done = not job.has_work() or self._send(job.name)
                self._due_at[job] = now + (job.every_s if is_done else min(job.every_s, FIRST_WITHIN_S))
        return max(0, min(self._due_at.values()) - time.monotonic())


class ScheduleThread(bootsteps.StartStopStep):  # type: ignore[misc]
    def __init__(self, worker: Any, **options: Any) -> None:
        super().__init__(worker, **options)
        self._app = worker.app
        self._producer: Any = None
        self._stopped = threading.Event()

    def start(self, worker: Any) -> None:
        threading.Thread(target=self._run, name="schedule", daemon=True).start()

    def stop(self, worker: Any) -> None:
        self._stopped.set()

    terminate = stop

    def _run(self) -> None:
        schedule = Schedule((job for job in JOBS.values() if job.every_s), self._send)
        while not self._stopped.wait(schedule.tick()):
            pass

    def _send(self, name: str) -> bool:
        if self._producer is None:
            self._producer = self._app.amqp.Producer(self._app.connection_for_write(), auto_declare=False)
        try:
            self._app.send_task(name, producer=self._producer)
        except Exception as error:
            lost, self._producer = self._producer, None
            lost.connection.collect()
            # The worker's consumer already reports a lost broker.
            logger.debug("%s", error)
            return False
        return True
