"""Stopped servers, kept in the user's cache folder, of which new servers are copies.

A template holds nothing that belongs to one cluster: incarnations, users, keys and tokens are all drawn after
the copy has started. The cache only saves time, so any trouble with it counts as a missing template.
"""

import hashlib
import json
import os
import shutil
import stat
import tempfile
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Self

from console.launcher.installation import Installation
from console.launcher.postgres import INITDB_OPTIONS

KEPT = 8
"""Enough for a few versions side by side. Those that were used longest ago make way."""

SLIMMING = """\
UPDATE pg_database SET datistemplate = false
DROP DATABASE template0
DROP DATABASE template1
"""
"""Our servers never get a second database, and these two are two thirds of a new server's files."""

_ABANDONED_AFTER_S = 3600
_CONSOLE = Path(__file__).parents[1]
_private = partial(os.open, mode=0o600)


@dataclass(frozen=True)
class Image:
    """A server's files, in memory."""

    sizes: dict[str, int | None]
    """By path, in the order of `data`. A folder has None, and comes before what is in it."""
    data: memoryview

    def unpack(self, folder: Path, installation: Installation) -> None:
        folder.mkdir(mode=0o700)
        start = 0
        for name, size in self.sizes.items():
            path = f"{folder}/{name}"
            if size is None:
                Path(path).mkdir(mode=0o700)
            else:
                with open(path, "xb", opener=_private) as file:
                    start += file.write(self.data[start : start + size])
            if installation.account:
                os.chown(path, *installation.account)
        if installation.account:
            os.chown(folder, *installation.account)


@dataclass(frozen=True)
class Template:
    name: str

    @classmethod
    def of_empty_server(cls, installation: Installation) -> Self:
        return cls(f"empty-{_digest(installation)}.template")

    @classmethod
    def of_control_database(cls, installation: Installation) -> Self:
        migrations = (path.read_text(encoding="utf-8") for path in sorted(_CONSOLE.rglob("migrations/*.py")))
        digest = _digest(installation, version("django"), version("pgmq"), *migrations)
        return cls(f"control-{digest}.template")

    def load(self) -> Image | None:
        try:
            path = _cache() / self.name
            with path.open("rb") as file:
                _require_private(os.fstat(file.fileno()))
                # This checks a sum of the whole, so a file that is damaged or cut short goes no further.
                content = zlib.decompress(file.read(), bufsize=24 << 20)
            end = content.index(b"\n")
            image = Image(json.loads(content[:end]), memoryview(content)[end + 1 :])
        except (OSError, ValueError, zlib.error):
            return None
        with suppress(OSError):
            os.utime(path)
        return image

    def keep(self, server: Path) -> None:
        """Store a stopped server's files. Of several starts that do so at once, the last one wins."""
        with suppress(OSError):
            cache = _cache()
            paths = sorted(server.rglob("*"))
            files = {path: path.read_bytes() for path in paths if path.is_file()}
            sizes = {str(one.relative_to(server)): len(files[one]) if one in files else None for one in paths}
            if not files or paths != sorted(server.rglob("*")):
                return  # It is being deleted.
            content = b"".join([json.dumps(sizes).encode(), b"\n", *files.values()])
            with tempfile.TemporaryDirectory(suffix=".draft", dir=cache) as drafts:
                with open(Path(drafts, self.name), "xb", opener=_private) as draft:
                    draft.write(zlib.compress(content, 1))
                Path(draft.name).replace(cache / self.name)
            _remove_old(cache)


def _digest(installation: Installation, *more: str) -> str:
    program = installation.folder / "postgres"
    # The size and the time tell one build of a major version from the next.
    status = program.stat()
    facts = [
        str(program),
        installation.major,
        status.st_size,
        status.st_mtime_ns,
        INITDB_OPTIONS,
        SLIMMING,
        more,
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _cache() -> Path:
    """Raises OSError unless only this user can write there. Under sudo, HOME may be someone else's."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "ringside")
    setting = os.environ.get("RINGSIDE_POSTGRES_CACHE")
    try:
        folder = Path(setting or usual, "templates").expanduser().absolute()
    except RuntimeError as error:  # A container's user may have no home.
        raise FileNotFoundError from error
    nearest = next(path for path in (folder, *folder.parents) if path.exists()).stat()
    is_shared = nearest.st_mode & stat.S_ISVTX  # As /tmp is.
    if nearest.st_uid != os.geteuid() and not is_shared:
        raise PermissionError(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _require_private(folder.stat())
    return folder


def _require_private(status: os.stat_result) -> None:
    if status.st_uid != os.geteuid() or status.st_mode & 0o022:
        raise PermissionError("Another user could have written it.")


def _remove_old(cache: Path) -> None:
    for path in sorted(cache.glob("*.template"), key=os.path.getmtime, reverse=True)[KEPT:]:
        path.unlink(missing_ok=True)
    for drafts in cache.glob("*.draft"):
        if time.time() - drafts.stat().st_mtime > _ABANDONED_AFTER_S:
            shutil.rmtree(drafts)
