from time import time

from console.common.jobs.declaring import job
from console.designer.costs.models import ScalingPolicy


@job(every_s=2, when=ScalingPolicy.objects.exists)
def scale_tables() -> None:
    # Imported here so that a worker is ready before it has loaded the engine.
    from console.designer.costs import auto_scaling

    auto_scaling.scale_tables(time())
