"""The Celery application, and the way to declare and send a job.

Every worker runs the schedule on a thread. So each job must be safe to run twice, also at once.
"""

import logging
import os
from collections.abc import Callable
from typing import Any, TypeVar

from celery import Celery
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from kombu.exceptions import OperationalError as BrokerError

from console.common import pool
from console.common.jobs.brokers import broker_settings
from console.common.jobs.lanes import Lane
from console.common.jobs.schedule import PERIODIC, Periodic, ScheduleThread
from storeengine.errors import UnavailableError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")

logger = logging.getLogger(__name__)

Job = TypeVar("Job", bound=Callable[..., None])

# More than all lanes together can take, so that a message always finds a thread. They start as needed.
THREADS = 64 + 2 * settings.RINGSIDE_WORKER_THREADS

# Celery's Django fix-up would put the current folder on sys.path, and load every page to run its checks.
app = Celery("ringside", fixups=[])
app.conf.update(
    broker_settings(settings.RINGSIDE_BROKER_URL),
    task_publish_retry=False,
    task_default_queue="ringside",
    task_ignore_result=True,
    result_expires=None,
    worker_pool="threads",
    worker_concurrency=THREADS,
    worker_enable_remote_control=False,
    worker_enable_prefetch_count_reduction=False,
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_redirect_stdouts=False,
)
app.steps["worker"].add(ScheduleThread)


def job(
    *, every_s: float | None = None, when: Callable[[], bool] | None = None, at_once: int = 1
) -> Callable[[Job], Job]:
    """Make a function a task named `module.function`, and schedule it if `every_s` is given.

    The schedule first asks `when` whether there is work. One query is far cheaper than a message. A worker
    always has room for `at_once` runs of the job, and never for more.
    """

    def register(function: Job) -> Job:
        name = f"{function.__module__}.{function.__name__}"

        def attempt(*args: Any) -> None:
            with pool.borrowed(), pool.pinned():
                try:
                    function(*args)
                except (InterfaceError, OperationalError, UnavailableError) as error:
                    logger.warning("%s stopped early: %s", name, error)
                    connection.close()
                except Exception:
                    logger.exception("%s failed", name)
                    # The next job must not inherit whatever state that left.
                    connection.close()

        lane = Lane(attempt, at_once)

        def run(*args: Any) -> None:
            lane.run(*args)

        app.task(run, name=name, at_once=at_once)
        if every_s is not None:
            PERIODIC[name] = Periodic(name, every_s, when)
        return function

    return register


def send(name: str, *args: Any) -> bool:
    """Queue a job, from any thread. Returns False, without retrying, if the broker cannot be reached."""
    try:
        app.send_task(name, args)
    except BrokerError as error:
        logger.warning("%s was not queued: %s", name, error)
        return False
    return True
