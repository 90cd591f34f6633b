"""The files that are written once a command has run."""

import os
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.launcher.files import write_text


def refuse_unwritable(out: Path) -> None:
    """Before the command runs, which may take long."""
    folder = out.resolve().parent
    if out.exists() and not out.is_file():
        raise LaunchError(f"{out} is not a plain file.")
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise LaunchError(f"{out} cannot be written, as {folder} is not a folder that you may write to.")


def write_output(out: Path, text: str) -> None:
    try:
        write_text(out.resolve(), text, mode=0o666)
    except OSError as error:
        raise LaunchError(f"{out} was not written: {error.strerror}.") from error
