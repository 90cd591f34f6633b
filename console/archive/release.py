"""The commands work on the databases directly, so they must be of the cluster's release."""

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from console.archive.errors import ArchiveError
from console.cluster.control.release import unknown_migrations


def check_release() -> None:
    """An older command would leave out, unnoticed, whatever a newer cluster has gained."""
    loader = MigrationLoader(connection)
    if not loader.applied_migrations:
        raise ArchiveError("The control database holds no cluster. Run `ringside prepare` first.")
    if unknown_migrations(loader):
        raise ArchiveError("The cluster runs a newer Ringside than this command. Use that release.")
    if loader.graph.nodes.keys() - loader.applied_migrations.keys():
        raise ArchiveError(
            "The cluster runs an older Ringside than this command. Use that release, or upgrade the cluster."
        )
