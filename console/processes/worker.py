"""The `worker` process. It needs no `--beat`, which would fork."""

import asyncio
import logging
import threading
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import django
from celery import signals
from celery.exceptions import SecurityWarning
from celery.worker import consumer

import console
from console.common import pool
from console.common.jobs.celery import THREADS, app
from console.common.jobs.declaring import JOBS
from console.common.jobs.lanes import Lane
from console.common.jobs.schedule import ScheduleThread

logger = logging.getLogger(__name__)


class Consumer(consumer.Consumer):  # type: ignore[misc]
    def on_unknown_task(self, body: Any, message: Any, exc: Exception) -> None:
        """Earlier releases put the module before a job's name, and had jobs that are gone."""
        name = message.headers.get("task", "").rpartition(".")[2]
        if name in JOBS:
            message.headers["task"] = name
            self.create_task_handler()(message)
        else:
            logger.info("Dropped a message for %s, which is not a job of this release", name)
            message.ack_log_error(logger, self.connection_errors)


def _add_jobs() -> None:
    django.setup()
    root = Path(console.__file__).parent
    for file in root.rglob("tasks.py"):
        import_module(".".join(file.relative_to(root.parent).with_suffix("").parts))
    for job in JOBS.values():
        app.task(Lane(job.attempt, job.at_once).run, name=job.name, shared=False)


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


def _get_going(**_: Any) -> None:
    from console.cluster.control import presence
    from console.lab.demo.tasks import run_traffic

    # On a thread of its own, which no job can hold up.
    threading.Thread(target=asyncio.run, args=[presence.show("worker")], name="presence", daemon=True).start()
    run_traffic.send()


_add_jobs()
app.conf.worker_consumer = Consumer
app.steps["worker"].add(ScheduleThread)
signals.worker_init.connect(_start)
signals.worker_ready.connect(_get_going)
signals.setup_logging.connect(_keep_django_logging)
# Containers run as root. The danger that Celery warns of is pickle, and only JSON is accepted.
warnings.filterwarnings("ignore", category=SecurityWarning)
