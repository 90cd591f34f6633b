from console.common.jobs.celery import job
from console.common.jobs.shutdown import worker_is_stopping
from console.lab.experiments.models import ExperimentRun


@job(every_s=2, when=ExperimentRun.objects.filter(ended_at=None).exists)
def run_experiments() -> None:
    """A new run sends this job; the schedule cleans up after a run whose worker has died."""
    if run := ExperimentRun.objects.filter(ended_at=None).first():
        # Imported here so that a worker is ready before it has loaded the engine.
        from console.lab.experiments import runner

        runner.tend(run, worker_is_stopping)
