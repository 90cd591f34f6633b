"""Tells long jobs that their worker is stopping. A thread cannot be interrupted, so they must look."""

from celery.worker import state


def worker_is_stopping() -> bool:
    # Celery stores an exit code here, and 0 is the usual one.
    return any(flag is not None and flag is not False for flag in (state.should_stop, state.should_terminate))
