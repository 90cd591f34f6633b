"""How a long job shows that its worker lives, and how another worker finds that it does not."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.db.models import QuerySet

from storeengine.errors import UnavailableError

logger = logging.getLogger(__name__)

_BEAT_EVERY_S = 0.75
_LOOKS, _LOOK_EVERY_S = 24, 0.25


@contextmanager
def beating(beat: Callable[[], None], name: str) -> Iterator[None]:
    """Call `beat` again and again on a thread, whatever it raises."""
    stop = threading.Event()

    def keep_beating() -> None:
        while not stop.wait(_BEAT_EVERY_S):
            try:
                beat()
            except Exception as error:
                if not isinstance(error, InterfaceError | OperationalError | UnavailableError):
                    logger.exception("The progress of %s was not stored", name)
                connection.close()
        connection.close()

    threading.Thread(target=keep_beating, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def stays_silent(unchanged: QuerySet[Any], give_up: Callable[[], bool]) -> bool:
    """Whether `unchanged`, which a beat would empty, keeps its row.

    Silence is counted in looks, not by the clock: nobody can write while the control database is down. For
    the same reason a lock cannot show that a worker lives.
    """
    for _ in range(_LOOKS):
        if give_up() or not unchanged.exists():
            return False
        time.sleep(_LOOK_EVERY_S)
    return True
