"""A cluster that lasts as long as the process that asked for it, however that ends."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from console.common.launching.errors import LaunchError
from pytest_ringside.cluster import Cluster

DEFAULT_NODES = 3
START_TIMEOUT_S = 180

_POLL_S = 0.1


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
def throwaway(folder: Path, nodes: int) -> Iterator[Cluster]:
    """Only its logs are left in `folder` afterwards."""
    data, output = folder / "data", folder / "output.txt"
    port, api_port = free_ports(2)
    flags = [f"--nodes={nodes}", f"--port={port}", f"--api-port={api_port}", "--no-demo"]
    with (
        output.open("w") as written,
        # Leaving this closes the pipe, and waits. In a session of its own, Ctrl-C cannot cut the stop short.
        subprocess.Popen(
            [sys.executable, "-m", "pytest_ringside.keeper", data, *flags],
            cwd=folder,
            env=clean_environment(),
            stdin=subprocess.PIPE,
            stdout=written,
            stderr=written,
            start_new_session=True,
        ) as keeper,
    ):
        deadline = time.monotonic() + START_TIMEOUT_S
        while "Ringside is ready" not in output.read_text():
            if keeper.poll() is not None or time.monotonic() > deadline:
                raise LaunchError(f"Ringside did not start in {folder}.\n{output.read_text()}".strip())
            time.sleep(_POLL_S)
        yield Cluster.in_folder(data)
