from django.conf import settings

from console.cluster.catalog.jobs import FILL_NEW_INDEXES, PURGE_DELETED_TABLES
from console.cluster.catalog.tables.models import CatalogEntry
from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


@job(PURGE_DELETED_TABLES, every_s=10)
def purge_deleted_tables() -> None:
    """Clear the rows of what was deleted. A deletion sends this job; the schedule covers absent nodes."""
    from console.cluster.upkeep import purge

    purge.purge_deleted_tables()


@job(every_s=60, alone=True)
def forget_deletions() -> None:
    """Remove the rows that mark what was deleted minutes ago, and has been cleared from every node."""
    from console.cluster.upkeep import purge

    purge.forget_deletions(worker_is_stopping)


@job(
    FILL_NEW_INDEXES,
    every_s=5,
    when=CatalogEntry.everywhere.filter(builds_index=True).exists,
    at_once=settings.RINGSIDE_WORKER_THREADS,
)
def fill_new_indexes() -> None:
    """A new index sends this job; the schedule takes up a backfill that was cut short."""
    from console.data.tables import backfill

    backfill.fill_new_indexes(worker_is_stopping)


@job(every_s=2, when=CatalogEntry.everywhere.filter(has_ttl=True).exists, alone=True)
def expire_items() -> None:
    """Delete items whose time to live has run out."""
    from console.data.tables import expiry

    expiry.expire_items()


@job(every_s=60, alone=True)
def trim_streams() -> None:
    """Remove the stream records and disabled streams that are more than a day old, or over the size limit."""
    from console.data.tables import retention

    retention.trim_streams(worker_is_stopping)
