"""The control database's format, which is the set of Django migrations applied to it."""

from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader


class NewerFormatError(CommandError):
    pass


def refuse_newer() -> None:
    """Django alone would go on with a control database that a newer release has migrated."""
    # Callers retry through an outage, and need not read every migration each time.
    connection.ensure_connection()
    if unknown := unknown_migrations(MigrationLoader(connection)):
        raise NewerFormatError(
            f"The control database is from a newer Ringside: this one lacks its migration "
            f"{'.'.join(min(unknown))}. Upgrade Ringside."
        )


def migrate_control(verbosity: int = 1) -> None:
    """Bring it up to this release."""
    refuse_newer()
    call_command("migrate", interactive=False, skip_checks=True, verbosity=verbosity)


def unknown_migrations(loader: MigrationLoader) -> set[tuple[str, str]]:
    replaced = {key for migration in loader.replacements.values() for key in migration.replaces}
    return loader.applied_migrations.keys() - loader.disk_migrations.keys() - replaced
