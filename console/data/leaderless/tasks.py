from console.cluster.catalog.tables.models import CatalogEntry
from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping


@job(every_s=5, when=CatalogEntry.everywhere.filter(is_leaderless=True).exists, alone=True)
def synchronize_replicas() -> None:
    """Anti-entropy: compare the Merkle trees of leaderless tables, and copy the rows that differ."""
    from console.cluster import runtime
    from storeengine.leaderless.anti_entropy import synchronize

    runtime.run(lambda cluster: synchronize(cluster.replicas, cluster.catalog.tables, worker_is_stopping))


@job(every_s=60)
def thin_conflict_counts() -> None:
    from console.data.leaderless import thinning

    thinning.thin()
