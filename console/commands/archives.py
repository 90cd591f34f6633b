"""What `backup`, `restore` and `enable` share. They reach the databases directly, as processes do."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from console.archive.errors import ArchiveError
from console.commands.terminal import show
from console.common.launching.errors import LaunchError
from console.launcher.folder import DEFAULT_PATH, DataFolder
from pytest_ringside.env_file import exported
from storeengine.errors import RequestError

DATA_HELP = f"the cluster's data folder (default: $RINGSIDE_CONTROL_URL, $RINGSIDE_DATA, or {DEFAULT_PATH})"


def choose_cluster(data: str | None) -> None:
    """A data folder that is named wins over the variables."""
    if data is None and os.environ.get("RINGSIDE_CONTROL_URL"):
        return
    folder = DataFolder(data)
    if not (settings := folder.recorded_settings()):
        raise LaunchError(
            f"Ringside is not running in {folder.path}. Start it, give --data, or set RINGSIDE_CONTROL_URL."
        )
    meant = os.environ.get("RINGSIDE_URL", "").rstrip("/")
    if data is None and meant and meant != exported(folder.env).get("RINGSIDE_URL"):
        raise LaunchError(
            f"RINGSIDE_URL is not the cluster in {folder.path}. Say which you mean with --data."
        )
    os.environ.update(settings)


@contextmanager
def working(on_failure: str = "") -> Iterator[None]:
    """Load Django, and turn what goes wrong into one line that ends with `on_failure`."""
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError, InterfaceError

    os.environ.setdefault("RINGSIDE_LOG_LEVEL", "ERROR")
    # Being told to stop must clean up as Ctrl+C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise LaunchError(str(error)) from error
    try:
        yield
    except (ArchiveError, RequestError) as error:
        raise LaunchError(f"{error} {on_failure}".strip()) from error
    except (DatabaseError, InterfaceError) as error:
        raise LaunchError(f"The control database failed: {' '.join(str(error).split())}") from error
    finally:
        show("")
