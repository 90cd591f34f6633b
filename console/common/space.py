"""How much room is left on the disk of a data folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from console.common.launching.errors import LaunchError

DEFAULT_MIN_FREE_BYTES = 256 << 20
ROOM_AGAIN = "The data folder's disk has room again."


def min_free_bytes() -> int:
    setting = os.environ.get("RINGSIDE_MIN_FREE_BYTES", str(DEFAULT_MIN_FREE_BYTES))
    if not setting.isdecimal():
        raise LaunchError(f"RINGSIDE_MIN_FREE_BYTES must be a number of bytes, and is {setting!r}.")
    return int(setting)


def shortage(data_folder: Path | None) -> str:
    """A sentence if the folder's disk is down to its reserve, and otherwise nothing. Clients may see it."""
    if data_folder is not None:
        with suppress(OSError):
            free, kept = shutil.disk_usage(data_folder).free, min_free_bytes()
            if free <= kept:
                return (
                    f"The data folder's disk is full: {free >> 20} MB are free, "
                    f"and Ringside keeps {kept >> 20} MB in reserve."
                )
    return ""
