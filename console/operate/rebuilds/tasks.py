from console.cluster.models import Rebuild
from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


@job(every_s=2, when=Rebuild.is_under_way, alone=True)
def rebuild_ranges() -> None:
    """Starting a rebuild sends this job; the schedule takes up one that was cut short or held up."""
    from console.operate.rebuilds import running

    running.carry_on(worker_is_stopping)
