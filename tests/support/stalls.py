"""For tests that read their own writes from a global index."""

import time
from functools import wraps

from storeengine.operations.storage.own_writes import MAX_WAIT_S

TRIES = 3


def again_if_stalled(test):
    """A read stops waiting for a feed that a busy machine holds up. A failure too quick for that stands."""

    @wraps(test)
    def tried(**fixtures):
        for _ in range(TRIES - 1):
            began = time.monotonic()
            try:
                return test(**fixtures)
            except AssertionError:
                if time.monotonic() - began < MAX_WAIT_S:
                    raise
        return test(**fixtures)

    return tried
