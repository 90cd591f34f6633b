"""The control database's format, which is the set of Django migrations applied to it."""

from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader


def migrate_control(verbosity: int = 1) -> None:
    """Bring it up to this release. Django alone would go on with one that a newer release has migrated."""
    if unknown := unknown_migrations(MigrationLoader(connection)):
        raise CommandError(
            f"The control database is from a newer Ringside: this one lacks its migration "
            f"{'.'.join(min(unknown))}. Upgrade Ringside."
        )
    call_command("migrate", interactive=False, skip_checks=True, verbosity=verbosity)


def unknown_migrations(loader: MigrationLoader) -> set[tuple[str, str]]:
    replaced = {key for migration in loader.replacements.values() for key in migration.replaces}
    return loader.applied_migrations.keys() - loader.disk_migrations.keys() - replaced
