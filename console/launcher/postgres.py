"""One PostgreSQL server: its files, its private socket and its processes."""

import asyncio
import os
import secrets
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import psutil

from console.common.launching.errors import LaunchError
from console.launcher import processes
from console.launcher.files import sync_folder
from console.launcher.installation import Installation

_SUPERUSER = "ringside"
# With no TCP listener, the port is only a part of the socket's name.
_PORT = 5432
_LOOK_EVERY_S = 0.1
_DESCRIPTORS = Path("/proc/self/fd")

INITDB_OPTIONS = (
    f"--username={_SUPERUSER}",
    "--auth-local=trust",
    "--auth-host=reject",
    "--encoding=UTF8",
    "--locale=C",
    "--data-checksums",
    "--wal-segsize=4",
    "--no-sync",
)

_SETTINGS = {
    "listen_addresses": "",
    "port": str(_PORT),
    "fsync": "on",
    "full_page_writes": "on",
    "shared_buffers": "32MB",
    # A crashed node replays up to this much log before it answers again.
    "max_wal_size": "128MB",
    "min_wal_size": "16MB",
    # ANALYZE holds 300 whole rows in memory for each unit of this, and nodes find rows by their keys anyway.
    "default_statistics_target": "10",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "log_checkpoints": "off",
    "timezone": "UTC",
    "log_timezone": "UTC",
}


@dataclass(frozen=True)
class Server:
    installation: Installation
    folder: Path
    socket_folder: Path
    tag: str
    settings: Mapping[str, str]

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{_SUPERUSER}@/{database}?host={quote(str(self.socket_folder))}&port={_PORT}"

    def start(self, output: int) -> subprocess.Popen[bytes]:
        """Start the postmaster, with its log going to a file descriptor. No earlier one may be running."""
        # There are no passwords: this folder's mode is what keeps other users out.
        self.socket_folder.mkdir(mode=0o700, exist_ok=True)
        self.installation.hand_over(self.socket_folder)
        self.installation.hand_over(self.folder)
        # PostgreSQL would take a zombie, or a stranger with the dead postmaster's id, for a running server.
        (self.folder / "postmaster.pid").unlink(missing_ok=True)
        (self.socket_folder / f".s.PGSQL.{_PORT}.lock").unlink(missing_ok=True)
        settings = {
            "cluster_name": self.tag,
            "unix_socket_directories": f'"{self.socket_folder}"',
            **_SETTINGS,
            **self.settings,
        }
        options = [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]
        with _reachable(self.installation, self.folder) as (path, descriptors):
            return subprocess.Popen(
                [self.installation.folder / "postgres", "-D", path, *options],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=descriptors,
                start_new_session=True,
                **self.installation.process_options(),
            )

    def is_ready(self, pid: int) -> bool:
        """Whether that postmaster accepts connections, read from where `pg_ctl` reads it."""
        try:
            lines = (self.folder / "postmaster.pid").read_bytes().splitlines()
        except FileNotFoundError:
            return False
        return len(lines) >= 8 and lines[0] == b"%d" % pid and lines[7].strip() == b"ready"

    def find(self) -> list[psutil.Process]:
        return processes.postgres_processes(self.tag)

    def kill(self) -> None:
        """SIGKILL all of its processes. Backends outlive a postmaster, and keep a new one from starting."""
        processes.kill(self.find)


def written_by(folder: Path) -> int | None:
    """The major version of PostgreSQL that a server's files need, if there are files yet."""
    try:
        return int((folder / "PG_VERSION").read_text())
    except FileNotFoundError:
        return None


async def add_page_checksums(installation: Installation, folder: Path) -> None:
    """For a stopped server that was made without them. They alone cover its indexes and its rows' headers."""
    installation.hand_over(folder)
    # It refuses one that has them, and one that crashed, which gets them after its next clean stop.
    with suppress(LaunchError):
        await on_thread(run_tool, installation, "pg_checksums", folder, "--enable")


async def on_thread(work: Callable[..., None], *arguments: object) -> None:
    """Cancelling this ends the tool too. The launcher could not exit before it, which takes seconds."""
    cancelled = threading.Event()
    try:
        await asyncio.to_thread(work, *arguments, cancelled=cancelled.is_set)
    finally:
        cancelled.set()


def initialize(
    installation: Installation,
    folders: Sequence[Path],
    *,
    durable: bool = True,
    sql: str = "",
    cancelled: Callable[[], bool] = lambda: False,
) -> None:
    """Make empty servers. `sql`, with a statement on each line, is run in them first."""
    with _drafts(folders) as drafts:
        first, *others = drafts
        first.mkdir(mode=0o700)
        founder = installation.with_a_name()
        founder.hand_over(first)
        run_tool(founder, "initdb", first, *INITDB_OPTIONS, cancelled=cancelled)
        if sql:
            options = "-c", "exit_on_error=on", "-c", "fsync=off", "postgres"
            run_tool(founder, "postgres --single", first, *options, script=sql, cancelled=cancelled)
        for draft in others:
            shutil.copytree(first, draft)
        for draft in drafts:
            installation.hand_over(draft)
        if durable:
            with ThreadPoolExecutor(max_workers=8) as threads:
                list(threads.map(partial(_flush, installation, cancelled=cancelled), drafts))


def make(
    installation: Installation, fills: Mapping[Path, Callable[[Path], None]], cancelled: Callable[[], bool]
) -> None:
    """Make servers whose files are known. Each function makes the folder that it is given, and fills it."""
    with _drafts(list(fills)) as drafts, ThreadPoolExecutor(max_workers=8) as threads:
        flushes = []
        # One at a time, as threads would only pass Python's lock around. The disk works meanwhile.
        for draft, fill in zip(drafts, fills.values(), strict=True):
            fill(draft)
            flushes.append(threads.submit(_flush, installation, draft, cancelled))
        for flush in flushes:
            flush.result()


def _flush(installation: Installation, folder: Path, cancelled: Callable[[], bool]) -> None:
    run_tool(installation, "initdb", folder, "--sync-only", cancelled=cancelled)


@contextmanager
def _drafts(folders: Sequence[Path]) -> Iterator[list[Path]]:
    """Paths to be filled. Each folder appears whole or not at all, so an interrupted call can be repeated."""
    # Fresh names, as the initdb of a launcher that was killed may still be writing to the old ones.
    drafts = [folder.with_name(f"{folder.name}.new-{secrets.token_hex(4)}") / "data" for folder in folders]
    for folder in folders:
        for abandoned in folder.parent.glob(f"{folder.name}.new-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
    for draft in drafts:
        # Closed to the user whose name initdb borrows, where a descriptor can lead it past.
        draft.parent.mkdir(mode=0o700 if _DESCRIPTORS.is_dir() else 0o711)
    yield drafts
    for draft, folder in zip(drafts, folders, strict=True):
        draft.rename(folder)
        draft.parent.rmdir()
        sync_folder(folder.parent)


def run_tool(
    installation: Installation,
    name: str,
    folder: Path,
    *options: str,
    script: str = "",
    cancelled: Callable[[], bool] = lambda: False,
) -> None:
    """Run one of PostgreSQL's programs on a server's files, with a short `script` as its input."""
    program, *mode = name.split()
    with (
        _reachable(installation, folder) as (path, descriptors),
        subprocess.Popen(
            [installation.folder / program, *mode, "-D", path, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=descriptors,
            process_group=0,
            **installation.process_options(),
        ) as process,
    ):
        if process.stdin:
            process.stdin.write(script.encode())
        complaint = None
        while complaint is None:
            if cancelled():
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                complaint = process.communicate(timeout=_LOOK_EVERY_S)[1]
    if process.returncode != 0:
        words = " ".join(complaint.decode(errors="replace").split())
        raise LaunchError(f"{name} failed in {folder}: {words}")


@contextmanager
def _reachable(installation: Installation, folder: Path) -> Iterator[tuple[str, tuple[int, ...]]]:
    """A path by which PostgreSQL's user reaches a folder, and the descriptors that it must inherit for that.

    A folder above may be closed to that user, as root's home is. An open descriptor leads past it.
    /proc/self/cwd would not do: PostgreSQL 15 leaves its working folder to find its own program, and
    cannot get back.
    """
    if installation.account is None or not _DESCRIPTORS.is_dir():
        yield str(folder), ()
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"{_DESCRIPTORS}/{descriptor}", (descriptor,)
    finally:
        os.close(descriptor)
