from django.utils import timezone

from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping
from console.lab.schedules.models import Schedule


@job(every_s=5, when=Schedule.objects.exists)
def run_schedules() -> None:
    from console.lab.schedules import deliveries, firing

    firing.fire_due(timezone.now())
    while not worker_is_stopping() and deliveries.deliver_next(timezone.now()):
        pass
