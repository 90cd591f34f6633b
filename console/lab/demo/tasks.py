from typing import Any

from celery import signals

from console.common.jobs.celery import job, send
from console.common.jobs.shutdown import worker_is_stopping
from console.lab.demo import carts, traffic
from console.lab.demo.models import Demo


@job(every_s=5, when=Demo.objects.filter(running=True).exists)
def run_traffic() -> None:
    """One run lasts while the switch is on. The schedule only replaces a run that was cut short."""
    traffic.run(worker_is_stopping)


@job()
def make_cart_conflict(table_uuid: str) -> None:
    carts.make_conflict(table_uuid)


def _resume_traffic(**_: Any) -> None:
    send("console.lab.demo.tasks.run_traffic")


signals.worker_ready.connect(_resume_traffic)
