from console.cluster.models import Range
from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


def _ranges_are_moving() -> bool:
    return Range.objects.exclude(target=[]).exists()


# Alone, so that the rate limit holds for the cluster as a whole.
@job(every_s=2, when=_ranges_are_moving, alone=True)
def copy_ranges() -> None:
    """Fill the newcomers of moving ranges. A change sends this job; the schedule takes up one cut short."""
    if _ranges_are_moving():
        from console.cluster.ring import copying

        copying.copy_ranges(worker_is_stopping)
