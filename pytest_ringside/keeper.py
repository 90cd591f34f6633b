"""Runs `ringside up` in the background until standard input closes, and then frees its disk space."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def keep(command: str, data: str, *flags: str) -> None:
    subprocess.run([command, "up", "--data", data, "--until-stdin-closes", *flags], check=False)
    for servers in ("control", "nodes"):
        shutil.rmtree(Path(data, servers), ignore_errors=True)


# The parent ends at once, as the xdist worker that started it may end before the cluster does.
if __name__ == "__main__" and os.fork() == 0:
    keep(*sys.argv[1:])
