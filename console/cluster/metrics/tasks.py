from console.cluster.metrics import thinning
from console.common.jobs.declaring import job


@job(every_s=60)
def thin_metrics() -> None:
    thinning.thin()
