from console.common.jobs.celery import job
from console.common.jobs.shutdown import worker_is_stopping
from console.lab.drills.models import Run


@job(every_s=2, when=Run.objects.exclude(state=Run.State.FINISHED).exists)
def run_drills() -> None:
    """A new run sends this job; the schedule closes a run whose worker has died."""
    if run := Run.objects.exclude(state=Run.State.FINISHED).first():
        # Imported here so that a worker is ready before it has loaded the engine.
        from console.lab.drills import runner

        runner.tend(run, worker_is_stopping)
