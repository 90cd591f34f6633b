from console.common.jobs.declaring import job
from console.lab.experiments.models import ExperimentRun


@job(every_s=2, when=ExperimentRun.unfinished().exists)
def run_experiments() -> None:
    from console.lab.experiments.runner import ExperimentRunner

    ExperimentRunner.tend()
