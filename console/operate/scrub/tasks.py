from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping
from console.operate.scrub.due import is_due
from console.operate.scrub.models import Scrub


@job(every_s=60, when=is_due)
def start_due_scrub() -> None:
    from console.operate.scrub import starting

    if is_due():
        starting.start()


@job(every_s=30, when=Scrub.objects.filter(ended_at=None).exists, alone=True)
def run_scrub() -> None:
    """Starting a scrub sends this job; the schedule takes up one that was cut short."""
    from console.operate.scrub import running

    running.carry_on(worker_is_stopping)
