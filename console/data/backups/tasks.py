from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.jobs import COPY_BACKUPS
from console.cluster.catalog.tables.models import CatalogEntry
from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


def _has_work() -> bool:
    unfinished = BackupEntry.everywhere.exclude(status=BackupEntry.Status.AVAILABLE)
    return unfinished.exists() or CatalogEntry.everywhere.filter(is_restoring=True).exists()


@job(COPY_BACKUPS, every_s=10, when=_has_work)
def copy_backups() -> None:
    """Take, restore and delete backups. Each request sends this job; the schedule takes up one cut short."""
    from console.data.backups import work

    work.finish_all(worker_is_stopping)
