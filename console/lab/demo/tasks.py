from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping
from console.lab.demo.models import Demo


@job(every_s=5, when=Demo.objects.filter(running=True).exists, alone=True)
def run_traffic() -> None:
    """One run lasts while the switch is on. The schedule only replaces a run that was cut short."""
    from console.lab.demo import traffic

    traffic.run(worker_is_stopping)


@job()
def make_cart_conflict(table_uuid: str) -> None:
    from console.lab.demo import carts

    carts.make_conflict(table_uuid)
