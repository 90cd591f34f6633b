from console.common.jobs.declaring import job


@job(every_s=30, alone=True)
def thin_traffic() -> None:
    from console.traffic.log import thinning
    from console.traffic.recordings import lifecycle

    try:
        lifecycle.tend()
    finally:
        thinning.thin(spared=lifecycle.counted_copies)
