from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping
from console.data.triggers.models import Trigger


@job(every_s=3, when=lambda: Trigger.due().exists(), alone=True)
def deliver_triggers() -> None:
    """Deliver the records of every trigger, for as long as there is one."""
    from console.data.triggers.supervisor import supervise

    supervise(worker_is_stopping)
