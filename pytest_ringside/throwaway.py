"""A cluster that lasts as long as a pytest run, however that ends. Any process of the run may start it."""

import fcntl
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pytest_ringside.errors import RingsideError

DEFAULT_NODES = 3
START_TIMEOUT_S = 180

_POLL_S = 0.02


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def clean_environment() -> dict[str, str]:
    """This process's environment, without what would point a command at some other cluster."""
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith("RINGSIDE_POSTGRES_") or not name.startswith(("RINGSIDE_", "AWS_"))
    } | {"AWS_EC2_METADATA_DISABLED": "true"}


@contextmanager
def hosting(folder: Path) -> Iterator[None]:
    """A cluster that is started in `folder` stops with this block or this process. Only its logs are left."""
    os.mkfifo(folder / "lifeline", 0o600)
    lifeline = os.open(folder / "lifeline", os.O_RDWR)
    try:
        yield
    finally:
        os.close(lifeline)
        with (folder / "running.lock").open("w") as running:
            fcntl.flock(running, fcntl.LOCK_SH)


def started(folder: Path, nodes: int, regions: str | None = None) -> Path:
    """The data folder of the cluster in a folder that is `hosting`, once it is ready."""
    data, output = folder / "data", folder / "output.txt"
    with (folder / "starting.lock").open("w") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)
        if not output.exists():
            _launch(folder, data, output, nodes, regions)
    deadline = time.monotonic() + START_TIMEOUT_S
    while "Ringside is ready" not in output.read_text():
        if not _is_running(folder) or time.monotonic() > deadline:
            raise RingsideError(f"Ringside did not start in {folder}.\n{output.read_text()}".strip())
        time.sleep(_POLL_S)
    return data


def _launch(folder: Path, data: Path, output: Path, nodes: int, regions: str | None) -> None:
    command = shutil.which("ringside", path=sysconfig.get_path("scripts")) or shutil.which("ringside")
    if command is None:
        raise RingsideError(
            "No running cluster answered, and the `ringside` command is not on PATH. "
            "Install Ringside, or check RINGSIDE_URL and RINGSIDE_TOKEN."
        )
    port, api_port = free_ports(2)
    flags = [f"--nodes={nodes}", f"--port={port}", f"--api-port={api_port}", "--no-demo"]
    if regions:
        flags.append(f"--regions={regions}")
    with (
        (folder / "lifeline").open("rb") as lifeline,
        (folder / "running.lock").open("w") as running,
        output.open("w") as written,
    ):
        # The keeper inherits the lock, and holds it until it ends.
        fcntl.flock(running, fcntl.LOCK_EX)
        subprocess.run(
            [sys.executable, "-m", "pytest_ringside.keeper", Path(command).absolute(), data, *flags],
            cwd=folder,
            env=clean_environment(),
            stdin=lifeline,
            stdout=written,
            stderr=written,
            pass_fds=[running.fileno()],
            # So that Ctrl-C cannot cut the stop short.
            start_new_session=True,
            check=False,
        )


def _is_running(folder: Path) -> bool:
    with (folder / "running.lock").open("w") as running:
        try:
            fcntl.flock(running, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
