"""The one way into the audit.

An entry is stored as `unknown` before its change begins, and settled afterwards, so a process that dies
between the two leaves its trace. A change may also take the control database down, as a fault does, and must
still be answered. So a thread stores the entries, and holds them for as long as that takes.
"""

import asyncio
import atexit
import logging
import threading
import time
from collections import deque
from concurrent.futures import Future, wait
from copy import deepcopy
from typing import NamedTuple

from django.db import Error, InterfaceError, OperationalError, connection

from console.access.audit.models import Entry
from console.common.database import drop_dead_connection

logger = logging.getLogger(__name__)

MAX_WAITING = 10_000
RETRY_S = 0.25
WAIT_S = 1.0
_IDLE_S = 10.0


class _Write(NamedTuple):
    entry: Entry
    is_kept: bool
    done: Future[None]


class _Writer:
    def __init__(self) -> None:
        self._waiting: deque[_Write] = deque()
        self._changed = threading.Condition()
        self._is_running = False

    def add(self, write: _Write) -> None:
        with self._changed:
            if len(self._waiting) >= MAX_WAITING:
                logger.warning("The audit's backlog is full, so this is only logged: %r", str(write.entry))
                write.done.set_result(None)
                return
            self._waiting.append(write)
            self._changed.notify_all()
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="audit", daemon=True).start()

    def flush(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, timeout_s)

    def log_unstored(self) -> None:
        self.flush(WAIT_S)
        with self._changed:
            for write in self._waiting:
                if write.is_kept:
                    logger.error("The process ends, and the audit has not stored %r", str(write.entry))

    def _run(self) -> None:
        while batch := self._next_batch():
            if not _try_to_store(batch):
                time.sleep(RETRY_S)
                continue
            with self._changed:
                for _ in batch:
                    self._waiting.popleft().done.set_result(None)
                self._changed.notify_all()
        connection.close()

    def _next_batch(self) -> list[_Write]:
        with self._changed:
            self._is_running = self._changed.wait_for(lambda: bool(self._waiting), _IDLE_S)
            return list(self._waiting)


def _try_to_store(batch: list[_Write]) -> bool:
    """Returns False if it is worth trying again."""
    try:
        drop_dead_connection()
        _store(batch)
    except (InterfaceError, OperationalError):
        connection.close()
        return False
    except Error:
        logger.exception("The audit could not store %r", [str(write.entry) for write in batch])
    return True


def _store(batch: list[_Write]) -> None:
    latest = {write.entry.uuid: write for write in batch}.values()
    Entry.objects.bulk_create(
        [write.entry for write in latest if write.is_kept],
        update_conflicts=True,
        unique_fields=["uuid"],
        update_fields=["target", "details", "outcome"],
    )
    if withdrawn := [write.entry.uuid for write in latest if not write.is_kept]:
        Entry.objects.filter(uuid__in=withdrawn).delete()


_writer = _Writer()
atexit.register(_writer.log_unstored)


def _submit(entry: Entry, *, is_kept: bool) -> Future[None]:
    write = _Write(deepcopy(entry), is_kept, Future())
    if connection.in_atomic_block:
        _store([write])
        write.done.set_result(None)
    else:
        _writer.add(write)
    return write.done


def record(entry: Entry, *, wait_s: float = WAIT_S) -> None:
    """Store it over any with its uuid, and wait up to `wait_s`. In a transaction, it is part of that."""
    wait([_submit(entry, is_kept=True)], wait_s)


async def record_from_loop(entry: Entry) -> None:
    await asyncio.wait([asyncio.wrap_future(_submit(entry, is_kept=True))], timeout=WAIT_S)


def record_soon(entry: Entry) -> None:
    """Call `flush` before the process ends."""
    _submit(entry, is_kept=True)


def withdraw(entry: Entry, *, wait_s: float = WAIT_S) -> None:
    """For a change that was announced, and then found invalid."""
    wait([_submit(entry, is_kept=False)], wait_s)


def flush(timeout_s: float = WAIT_S) -> bool:
    """Returns whether everything is stored."""
    return _writer.flush(timeout_s)
