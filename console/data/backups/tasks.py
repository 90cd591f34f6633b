from console.cluster.catalog.backups import entries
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


@job(every_s=30, when=CatalogEntry.everywhere.filter(has_recovery=True).exists, alone=True)
def trim_histories() -> None:
    """Remove the changes that are older than their table's recovery period."""
    from console.data.backups import retention

    retention.trim_histories(worker_is_stopping)


@job(every_s=60, when=lambda: entries.expired().exists())
def expire_backups() -> None:
    """Delete the backups that deleted tables left 35 days ago."""
    from console.data.backups import retention

    retention.expire_backups()
