from django.conf import settings

from console.common.jobs.declaring import job
from console.data.transfers.models import WORKING, Transfer


@job(
    every_s=5,
    when=Transfer.everywhere.filter(state__in=WORKING).exists,
    at_once=settings.RINGSIDE_WORKER_THREADS + 1,
)
def run_transfers() -> None:
    """Each import and export sends this job; the schedule takes up one whose worker died."""
    from console.data.transfers import running

    running.run_transfers()


@job(every_s=600)
def expire_transfers() -> None:
    from console.data.transfers import lifecycle

    lifecycle.expire()
