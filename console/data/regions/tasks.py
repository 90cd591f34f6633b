from console.common.jobs.declaring import job
from console.data.regions.models import LossList


@job(every_s=60, when=LossList.everywhere.exists)
def thin_lost_writes() -> None:
    from console.data.regions import thinning

    thinning.thin()
