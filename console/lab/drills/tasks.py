from console.common.jobs.declaring import job
from console.lab.drills.models import Run


@job(every_s=2, when=Run.unfinished().exists)
def run_drills() -> None:
    from console.lab.drills.runner import DrillRunner

    DrillRunner.tend()
