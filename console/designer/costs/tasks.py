from time import time

from console.common.jobs.celery import job
from console.common.jobs.shutdown import worker_is_stopping
from console.designer.costs.models import ScalingPolicy, Verification

_UNFINISHED = Verification.State.QUEUED, Verification.State.RUNNING


@job(every_s=2, when=ScalingPolicy.objects.exists)
def scale_tables() -> None:
    # Imported here so that a worker is ready before it has loaded the engine.
    from console.designer.costs import auto_scaling

    auto_scaling.scale_tables(time())


@job(every_s=10, when=Verification.objects.filter(state__in=_UNFINISHED).exists)
def run_verifications() -> None:
    """A new one sends this job; the schedule removes the scratch tables of a run that was cut short."""
    from console.designer.costs import verifications

    verifications.run_pending(worker_is_stopping)
