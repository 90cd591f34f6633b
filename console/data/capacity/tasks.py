from console.common.jobs.declaring import job
from console.data.capacity import thinning


@job(every_s=60)
def thin_usage() -> None:
    thinning.thin()
