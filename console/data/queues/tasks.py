from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


@job(every_s=60)
def tidy_queues() -> None:
    """Delete messages past their retention, and finish the purges and deletions that a fault cut short."""
    # Imported here so that a worker is ready before it has loaded the engine.
    from console.data.queues import upkeep

    upkeep.tidy(worker_is_stopping)
