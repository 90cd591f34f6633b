from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


@job(every_s=60, alone=True)
def tidy_queues() -> None:
    """Delete messages past their retention, and finish the purges and deletions that a fault cut short."""
    from console.data.queues import upkeep

    upkeep.tidy(worker_is_stopping)
