from console.cluster.catalog.queues import entries
from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


@job(every_s=60, alone=True)
def tidy_queues() -> None:
    """Delete messages past their retention, and finish the purges and deletions that a fault cut short."""
    from console.data.queues import upkeep

    upkeep.tidy(worker_is_stopping)


@job(every_s=2, when=lambda: bool(entries.with_active_moves()), alone=True)
def move_messages() -> None:
    """Carry out the message move tasks, until none is left."""
    from console.data.queues import upkeep

    upkeep.move_messages(worker_is_stopping)
