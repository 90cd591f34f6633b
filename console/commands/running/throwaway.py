"""A cluster that lasts as long as the process that asked for it, however that ends."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.launcher.environment import process_environment
from console.launcher.folder import DataFolder
from console.launcher.installing import offer_postgres
from pytest_ringside.throwaway import free_ports

_NODES = 3


@contextmanager
def throwaway(regions: Sequence[str] = ()) -> Iterator[DataFolder]:
    offer_postgres()
    environment = {
        name: value
        for name, value in process_environment({}).items()
        if not name.startswith("RINGSIDE_") or name.startswith(("RINGSIDE_POSTGRES_", "RINGSIDE_MIN_FREE_"))
    }
    folder = DataFolder(tempfile.mkdtemp(prefix="ringside-run-"))
    # In a session of its own, Ctrl-C does not stop it under a command that is still cleaning up.
    keeper = subprocess.Popen(
        [sys.executable, "-m", __name__, folder.path],
        env=environment | {"RINGSIDE_REGIONS": ",".join(regions)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        said = []
        for line in keeper.stdout or ():
            if line.startswith("Ringside is ready"):
                break
            said.append(line)
        else:
            raise LaunchError("".join(said).strip() or "A throwaway cluster did not start.")
        yield folder
    finally:
        keeper.communicate()


def _keep(data: Path) -> int:
    """The launcher inherits our input, which closes even if the process that asked is killed."""
    port, api_port = free_ports(2)
    flags = [f"--data={data}", f"--port={port}", f"--api-port={api_port}", f"--nodes={_NODES}", "--no-demo"]
    try:
        return subprocess.call([sys.executable, "-m", "console", "up", "--until-stdin-closes", *flags])
    finally:
        shutil.rmtree(data, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(_keep(Path(sys.argv[1])))
