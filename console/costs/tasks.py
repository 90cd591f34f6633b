from time import time

from console.celery import job
from console.costs.models import ScalingPolicy, Verification
from console.jobs.shutdown import worker_is_stopping

_UNFINISHED = Verification.State.QUEUED, Verification.State.RUNNING


@job(every_s=2, when=ScalingPolicy.objects.exists)
def scale_tables() -> None:
    # Imported here so that a worker is ready before it has loaded the engine.
    from console.costs import auto_scaling

    auto_scaling.scale_tables(time())


@job(every_s=10, when=Verification.objects.filter(state__in=_UNFINISHED).exists)
def run_verifications() -> None:
    """A new one sends this job; the schedule removes the scratch tables of a run that was cut short."""
    from console.costs import verifications

    verifications.run_pending(worker_is_stopping)
