from console.common.jobs.declaring import job
from console.lab.experiments.models import ExperimentRun


@job(every_s=2, when=ExperimentRun.unfinished().exists)
def run_experiments() -> None:
    # Imported here so that a worker is ready before it has loaded the engine.
    from console.lab.experiments.runner import ExperimentRunner

    ExperimentRunner.tend()
