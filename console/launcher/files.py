"""Small private files that survive a power cut whole."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from console.common.launching.errors import LaunchError


def draft_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.new")


def write_text(path: Path, text: str, mode: int = 0o600) -> None:
    draft = draft_of(path)
    try:
        with open(draft, "w", encoding="utf-8", opener=partial(os.open, mode=mode)) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        # A full disk is met while writing, and that error names no file.
        error.filename = str(path)
        raise
    draft.replace(path)
    sync_folder(path.parent)


def write_json(path: Path, document: dict[str, Any]) -> None:
    write_text(path, json.dumps(document, indent=2) + "\n")


def read_json(path: Path) -> dict[str, Any] | None:
    """The object in a file, or None if there is no such file."""
    try:
        document = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError as error:
        raise LaunchError(f"{path} is damaged: {error}.") from error
    if not isinstance(document, dict):
        raise LaunchError(f"{path} is damaged: it does not hold a JSON object.")
    return document


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
