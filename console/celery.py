"""The Celery application. The `worker` process is:

    celery -A console.celery --quiet worker --without-gossip --without-mingle --without-heartbeat

It needs no `--beat`, which would fork: every worker runs the schedule on a thread. So each job must be safe
to run twice, also at once.
"""

import logging
import os
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import django
from celery import Celery, signals
from celery.exceptions import SecurityWarning
from django.apps import apps
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from kombu.exceptions import OperationalError as BrokerError

from console.database import drop_dead_connection
from console.jobs.brokers import broker_settings
from console.jobs.schedule import ScheduleThread
from storeengine.errors import UnavailableError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")

logger = logging.getLogger(__name__)

Job = TypeVar("Job", bound=Callable[..., None])

# Celery's Django fix-up would put the current folder on sys.path, and load every page to run its checks.
app = Celery("ringside", fixups=[])
app.conf.update(
    broker_settings(settings.RINGSIDE_BROKER_URL),
    task_publish_retry=False,
    task_default_queue="ringside",
    task_ignore_result=True,
    result_expires=None,
    beat_scheduler="console.jobs.schedule:MemoryScheduler",
    worker_pool="threads",
    worker_concurrency=settings.RINGSIDE_WORKER_THREADS,
    worker_enable_remote_control=False,
    worker_enable_prefetch_count_reduction=False,
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_redirect_stdouts=False,
)
app.steps["worker"].add(ScheduleThread)


def job(*, every_s: float | None = None, when: Callable[[], bool] | None = None) -> Callable[[Job], Job]:
    """Make a function a task named `module.function`, and schedule it if `every_s` is given.

    The schedule first asks `when` whether there is work. One query is far cheaper than a message.
    """

    def register(function: Job) -> Job:
        name = f"{function.__module__}.{function.__name__}"

        @wraps(function)
        def run(*args: Any, **kwargs: Any) -> None:
            try:
                drop_dead_connection()
                function(*args, **kwargs)
            except (InterfaceError, OperationalError, UnavailableError) as error:
                logger.warning("%s stopped early: %s", name, error)
                connection.close()
            except BaseException:
                # This thread's next job must not inherit whatever state that left.
                connection.close()
                raise

        app.task(run, name=name, has_work=staticmethod(when or (lambda: True)))
        if every_s is not None:
            # A message that has waited for a whole period is superseded by the next.
            app.conf.beat_schedule[name] = {
                "task": name,
                "schedule": every_s,
                "options": {"expires": every_s},
            }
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


def _packages_with_tasks() -> list[str]:
    django.setup()
    return [config.name for config in apps.get_app_configs() if config.name.startswith("console.")]


def _keep_django_logging(**_: Any) -> None:
    """Having a receiver stops Celery from replacing the log handlers."""
    # At INFO, Celery writes three lines for each run of each job.
    if not logger.isEnabledFor(logging.DEBUG):
        logging.getLogger("celery").setLevel(logging.WARNING)


def _check_start(**_: Any) -> None:
    # It imports models, which only now are set up.
    from console import startup

    startup.require_secret_key()
    # Celery waits for a broker that is down, but crashes on one whose tables are missing.
    startup.check_control(needs_tables=True)


app.autodiscover_tasks(_packages_with_tasks)
signals.worker_init.connect(_check_start)
signals.setup_logging.connect(_keep_django_logging)
# Containers run as root. The danger that Celery warns of is pickle, and only JSON is accepted.
warnings.filterwarnings("ignore", category=SecurityWarning)
