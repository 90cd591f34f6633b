"""The data folder. docs/reference/commands.md describes its layout, which `FORMAT_VERSION` stands for."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from console.access.accounts.credentials import Credentials
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import ZONES
from console.common.region_names import DEFAULT_HOME
from console.launcher.files import draft_of, read_json, write_json, write_text
from console.launcher.run import Run

FORMAT_VERSION = 1
"""Raise it with any release that an older one could not follow, and store a sample (tests/formats)."""
DEFAULT_PATH = ".ringside"
MAX_NODES = 24

# What a file system or a file manager puts into a folder that its owner would call empty.
_CLUTTER = {"lost+found", ".DS_Store"}


class FolderInUseError(LaunchError):
    """Another process holds the data folder."""


class DataFolder:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get("RINGSIDE_DATA") or DEFAULT_PATH).expanduser().resolve()
        self.control = self.path / "control"
        self.nodes = self.path / "nodes"
        self.logs = self.path / "logs"
        self.env = self.path / "env"
        self.faults = self.path / "faults.json"
        self.healed = self.path / "healed"
        self.loaded = self.path / "loaded.json"
        self._manifest = self.path / "ringside.json"
        self._credentials = self.path / "credentials.json"
        self._run = self.path / "run.json"
        self._regions = self.path / "regions.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder. The kernel lets go when this process ends, so the lock is never stale."""
        descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FolderInUseError(
                    f"The data folder {self.path} is in use by another Ringside. "
                    "Stop that one, or choose another folder with --data."
                ) from None
            yield
        finally:
            os.close(descriptor)

    def zones_by_node(self) -> dict[str, str] | None:
        """The cluster's nodes, or None if the folder is still to be filled. Refuses any other folder."""
        if not self.path.exists():
            return None
        if not self.path.is_dir():
            raise LaunchError(f"{self.path} is not a folder. Choose another with --data.")
        manifest = read_json(self._manifest)
        if manifest is None:
            if {entry.name for entry in self.path.iterdir()} - _CLUTTER - {draft_of(self._manifest).name}:
                raise LaunchError(
                    f"{self.path} is not empty and is not a Ringside data folder. Choose another with --data."
                )
            return None
        version, nodes = manifest.get("format"), manifest.get("nodes")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise LaunchError(
                f"The data folder {self.path} has format {version}, from a newer Ringside; "
                f"this one reads format {FORMAT_VERSION}. Upgrade Ringside."
            )
        is_known = version in range(1, FORMAT_VERSION + 1)
        if not is_known or not isinstance(nodes, dict) or not (nodes or self.removed_nodes()):
            raise LaunchError(f"{self._manifest} is damaged: it must give the format and the nodes.")
        return nodes

    def removed_nodes(self) -> list[str]:
        """The names that nodes once had, and that are never given again."""
        removed = (read_json(self._manifest) or {}).get("removed", [])
        # These decide which folders are deleted.
        if not isinstance(removed, list) or not all(re.fullmatch(r"n\d+", str(name)) for name in removed):
            raise LaunchError(f"{self._manifest} is damaged: `removed` must list names of nodes.")
        return removed

    def record_nodes(self, zones_by_node: dict[str, str], removed: list[str]) -> None:
        write_json(self._manifest, {"format": FORMAT_VERSION, "nodes": zones_by_node, "removed": removed})

    def require_cluster(self) -> None:
        if self.zones_by_node() is None:
            raise LaunchError(f"There is no cluster in {self.path}. Run `ringside up`, or give --data.")

    def require_owner(self) -> None:
        """Refuse to write in another user's cluster, whose owner could not read those files afterwards."""
        owner = self._manifest.stat().st_uid
        if owner != os.geteuid():
            raise LaunchError(f"The data folder {self.path} belongs to user {owner}. Run this as that user.")

    def lay_out(self, zones_by_node: dict[str, str]) -> None:
        """Make whatever is missing. The manifest comes first: it claims the folder for later attempts."""
        if not self._manifest.exists():
            self.record_nodes(zones_by_node, removed=[])
            write_text(self.path / ".gitignore", "*\n")
        elif (read_json(self._manifest) or {}).get("format") != FORMAT_VERSION:
            # Before anything is migrated, so that an older release refuses even half an upgrade.
            self.record_nodes(zones_by_node, self.removed_nodes())
        if not self._credentials.exists():
            self.record_credentials(Credentials.draw())
        self.logs.mkdir(mode=0o700, exist_ok=True)
        self.nodes.mkdir(exist_ok=True)

    def record_credentials(self, credentials: Credentials) -> None:
        write_json(self._credentials, asdict(credentials))

    def home_region(self) -> str | None:
        """Its name at the last start. A folder that is older than that record has the default one."""
        with suppress(PermissionError):  # Another user's, which is refused in better words later.
            if recorded := read_json(self._regions):
                return str(recorded["home"])
            if self._credentials.exists():
                return DEFAULT_HOME
        return None

    def record_home_region(self, name: str) -> None:
        write_json(self._regions, {"home": name})

    def credentials(self) -> Credentials:
        try:
            return Credentials(**read_json(self._credentials) or {})
        except TypeError as error:
            raise LaunchError(f"{self._credentials} is damaged: {error}.") from error

    @contextmanager
    def recording(self, run: Run, settings: dict[str, str]) -> Iterator[None]:
        """Tell other commands about a run, for as long as it lasts."""
        write_json(self._run, {"folder_id": self._id(), "run": asdict(run), "settings": settings})
        try:
            yield
        finally:
            self._run.unlink(missing_ok=True)

    def recorded_run(self) -> Run | None:
        """The run in progress, or one whose launcher was killed."""
        record = self._record()
        try:
            return Run(**{**record["run"], "data_folder": str(self.path)}) if record else None
        except (KeyError, TypeError, ValueError) as error:
            raise LaunchError(f"{self._run} is damaged. Delete it once Ringside has stopped.") from error

    def recorded_settings(self) -> dict[str, str]:
        """The RINGSIDE_* variables of that run's processes."""
        record = self._record()
        return dict(record["settings"]) if record else {}

    def _record(self) -> dict[str, Any] | None:
        record = read_json(self._run)
        # The record in a copy of a folder describes the original's processes, which are not ours to touch.
        return record if record and record.get("folder_id") == self._id() else None

    def _id(self) -> str:
        status = self.path.stat()
        return f"{status.st_dev}:{status.st_ino}"


def deal_nodes(count: int) -> dict[str, str]:
    return {f"n{index + 1}": ZONES[index % len(ZONES)] for index in range(count)}
