from time import time

from console.common.jobs.declaring import job
from console.designer.costs.models import ScalingPolicy


@job(every_s=2, when=ScalingPolicy.objects.exists, alone=True)
def scale_tables() -> None:
    from console.designer.costs import auto_scaling

    auto_scaling.scale_tables(time())
