from time import time

from console.cluster.catalog.tables.models import CatalogEntry
from console.common.jobs.declaring import job


def _any_is_scaled() -> bool:
    return CatalogEntry.everywhere.filter(is_scaled=True, deleting=False).exists()


@job(every_s=2, when=_any_is_scaled, alone=True)
def scale_tables() -> None:
    from console.designer.costs import auto_scaling

    auto_scaling.scale_tables(time())
