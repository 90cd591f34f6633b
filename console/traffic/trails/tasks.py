from console.common.jobs.declaring import job
from console.traffic.trails import lifecycle


@job(every_s=60, when=lifecycle.has_leftovers, alone=True)
def clear_forgotten_trails() -> None:
    lifecycle.clear_leftovers()
