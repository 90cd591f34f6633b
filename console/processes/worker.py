"""The `worker` process. It needs no `--beat`, which would fork."""

import asyncio
import logging
import threading
import warnings
from pathlib import Path
from typing import Any

import django
from celery import signals
from celery.exceptions import SecurityWarning

import console
from console.common import pool
from console.common.jobs.celery import THREADS, app

logger = logging.getLogger(__name__)


def _packages_with_tasks() -> list[str]:
    django.setup()
    root = Path(console.__file__).parent
    return [".".join(file.relative_to(root.parent).parent.parts) for file in root.rglob("tasks.py")]


def _keep_django_logging(**_: Any) -> None:
    """Having a receiver stops Celery from replacing the log handlers."""
    # At INFO, Celery writes three lines for each run of each job.
    if not logger.isEnabledFor(logging.DEBUG):
        logging.getLogger("celery").setLevel(logging.WARNING)


def _start(**_: Any) -> None:
    # It imports models, which only now are set up.
    from console.cluster.control import startup

    startup.require_secret_key()
    # Celery waits for a broker that is down, but crashes on one whose tables are missing.
    startup.check_control(needs_tables=True)
    pool.start(THREADS)


def _show_presence(**_: Any) -> None:
    """From a thread of its own, which no job can hold up."""
    from console.cluster.control import presence

    threading.Thread(target=asyncio.run, args=[presence.show("worker")], name="presence", daemon=True).start()


app.autodiscover_tasks(_packages_with_tasks)
signals.worker_init.connect(_start)
signals.worker_ready.connect(_show_presence)
signals.setup_logging.connect(_keep_django_logging)
# Containers run as root. The danger that Celery warns of is pickle, and only JSON is accepted.
warnings.filterwarnings("ignore", category=SecurityWarning)
