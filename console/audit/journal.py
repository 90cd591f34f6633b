"""The one way into the audit.

A change may take the control database down, as a fault does, and must still be answered and recorded. So a
thread stores the entries, and holds them for as long as that takes.
"""

import logging
import threading
import time
from collections import deque

from django.db import Error, InterfaceError, OperationalError, connection

from console.audit.models import Entry
from console.database import drop_dead_connection

logger = logging.getLogger(__name__)

MAX_WAITING = 10_000
RETRY_S = 0.25
_IDLE_S = 10.0


class _Writer:
    def __init__(self) -> None:
        self._waiting: deque[Entry] = deque()
        self._changed = threading.Condition()
        self._is_running = False

    def add(self, entry: Entry) -> None:
        with self._changed:
            if len(self._waiting) >= MAX_WAITING:
                logger.warning("The audit's backlog is full, so this is only logged: %r", str(entry))
                return
            self._waiting.append(entry)
            self._changed.notify_all()
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="audit", daemon=True).start()

    def flush(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, timeout_s)

    def _run(self) -> None:
        while batch := self._next_batch():
            if not _store(batch):
                time.sleep(RETRY_S)
                continue
            with self._changed:
                for _ in batch:
                    self._waiting.popleft()
                self._changed.notify_all()
        connection.close()

    def _next_batch(self) -> list[Entry]:
        with self._changed:
            self._is_running = self._changed.wait_for(lambda: bool(self._waiting), _IDLE_S)
            return list(self._waiting)


def _store(batch: list[Entry]) -> bool:
    """Returns False if it is worth trying again."""
    try:
        drop_dead_connection()
        Entry.objects.bulk_create(batch, ignore_conflicts=True)
    except (InterfaceError, OperationalError):
        connection.close()
        return False
    except Error:
        logger.exception("The audit could not store %r", [str(entry) for entry in batch])
    return True


_writer = _Writer()


def record(entry: Entry, *, wait_s: float = 1.0) -> None:
    """Wait up to `wait_s` for the entry to be stored. Inside a transaction, it is part of that."""
    if connection.in_atomic_block:
        entry.save()
    else:
        _writer.add(entry)
        _writer.flush(wait_s)


def record_soon(entry: Entry) -> None:
    """For an event loop. Call `flush` before the process ends."""
    _writer.add(entry)


def flush(timeout_s: float = 1.0) -> bool:
    """Returns whether everything is stored."""
    return _writer.flush(timeout_s)
