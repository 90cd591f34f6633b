from functools import partial

from console.celery import job
from console.jobs.locks import exclusively
from console.jobs.shutdown import worker_is_stopping
from console.tables.models import CatalogEntry


@job(every_s=5, when=partial(CatalogEntry.any_has, '"replication": {'))
def synchronize_replicas() -> None:
    """Anti-entropy: compare the Merkle trees of leaderless tables, and copy the rows that differ."""
    # Imported here so that a worker is ready before it has loaded the engine.
    from console import runtime
    from storeengine.leaderless.anti_entropy import synchronize

    with exclusively("synchronize_replicas") as is_mine:
        if is_mine:
            runtime.run(
                lambda cluster: synchronize(cluster.replicas, cluster.catalog.tables, worker_is_stopping)
            )


@job(every_s=60)
def thin_conflict_counts() -> None:
    from console.leaderless import thinning

    thinning.thin()
