"""Tells long jobs that their worker is stopping. A thread cannot be interrupted, so they must look."""

import sys


def worker_is_stopping() -> bool:
    # Only a worker has loaded it. Celery stores an exit code there, and 0 is the usual one.
    state = sys.modules.get("celery.worker.state")
    flags = (getattr(state, name, None) for name in ("should_stop", "should_terminate"))
    return any(flag is not None and flag is not False for flag in flags)
