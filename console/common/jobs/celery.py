"""The Celery application."""

import logging
import os
from typing import Any

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError as BrokerError

from console.common.jobs.brokers import broker_settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")

logger = logging.getLogger(__name__)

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


def send(name: str, *args: Any) -> bool:
    try:
        app.send_task(name, args)
    except BrokerError as error:
        logger.warning("%s was not queued: %s", name, error)
        return False
    return True
