from console.common.jobs.declaring import job
from console.lab.shakes import lifecycle


@job(every_s=5, when=lambda: lifecycle.forsaken().exists(), alone=True)
def end_forsaken_shakes() -> None:
    for saved in lifecycle.forsaken():
        lifecycle.abandon(saved, "It was cut short: its runner stopped, or lost the cluster.")
