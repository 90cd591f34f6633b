"""Celery's schedule, kept in memory and run on a thread of the worker."""

import logging
import threading
from typing import Any

from celery import beat, bootsteps
from django.db import connection

logger = logging.getLogger(__name__)


class MemoryScheduler(beat.Scheduler):  # type: ignore[misc]
    # The stock scheduler waits for the broker to come back before it has a producer. This one does not.
    producer = None

    def adjust(self, n: float, drift: float = 0) -> float:
        # The stock scheduler wakes 10 ms before a job is due, and spins until it is.
        return n

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        if not self._has_work(entry.task):
            return
        if self.producer is None:
            self.producer = self.app.amqp.Producer(self.app.connection_for_write(), auto_declare=False)
        try:
            self.apply_async(entry, producer=self.producer, advance=False)
        except beat.SchedulingError as error:
            lost, self.producer = self.producer, None
            lost.connection.collect()
            # The worker's consumer already reports a lost broker.
            logger.debug("%s", error)

    def _has_work(self, name: str) -> bool:
        try:
            return bool(self.app.tasks[name].has_work())
        except Exception as error:
            # The job will meet the same trouble, and report it.
            logger.debug("%s", error)
            connection.close()
            return True


class ScheduleThread(bootsteps.StartStopStep):  # type: ignore[misc]
    def __init__(self, worker: Any, **options: Any) -> None:
        super().__init__(worker, **options)
        self._stopped = threading.Event()

    def start(self, worker: Any) -> None:
        threading.Thread(
            target=self._run, args=[MemoryScheduler(worker.app)], name="schedule", daemon=True
        ).start()

    def stop(self, worker: Any) -> None:
        self._stopped.set()

    terminate = stop

    def _run(self, scheduler: MemoryScheduler) -> None:
        while not self._stopped.wait(scheduler.tick()):
            pass
