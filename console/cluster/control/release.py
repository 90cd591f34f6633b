"""Whether this release can use the control database. Its format is the set of migrations applied to it."""

from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from storeengine.nodes import durability


class UnfitControlError(CommandError):
    pass


def refuse_unfit() -> None:
    """Django alone would go on with one that a newer release has migrated, or that can forget an epoch."""
    # Callers retry through an outage, and need not read every migration each time.
    connection.ensure_connection()
    with connection.wrap_database_errors:
        hazards = durability.hazards(connection.connection)
    if hazards:
        raise UnfitControlError(f"The control database's server is refused. {hazards}")
    if unknown := unknown_migrations(MigrationLoader(connection)):
        raise UnfitControlError(
            f"The control database is from a newer Ringside: this one lacks its migration "
            f"{'.'.join(min(unknown))}. Upgrade Ringside."
        )


def migrate_control(verbosity: int = 1, *, unless_current: bool = False) -> None:
    """Bring it up to this release."""
    refuse_unfit()
    if unless_current:
        loader = MigrationLoader(connection)
        if loader.disk_migrations.keys() <= loader.applied_migrations.keys():
            return
    call_command("migrate", interactive=False, skip_checks=True, verbosity=verbosity)


def unknown_migrations(loader: MigrationLoader) -> set[tuple[str, str]]:
    replaced = {key for migration in loader.replacements.values() for key in migration.replaces}
    return loader.applied_migrations.keys() - loader.disk_migrations.keys() - replaced
