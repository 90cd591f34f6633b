from console.common.jobs.declaring import job
from console.lab.drills.models import Run


@job(every_s=2, when=Run.unfinished().exists)
def run_drills() -> None:
    # Imported here so that a worker is ready before it has loaded the engine.
    from console.lab.drills.runner import DrillRunner

    DrillRunner.tend()
