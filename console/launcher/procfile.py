"""The Procfile's processes."""

import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import psutil

from console.launcher import processes


def read_procfile() -> dict[str, str]:
    """Shell commands by process name. A wheel has the file in this package, and a checkout at its top."""
    packaged = Path(__file__).with_name("Procfile")
    path = packaged if packaged.exists() else Path(__file__).parents[2] / "Procfile"
    lines = (line.partition(":") for line in path.read_text().splitlines() if not line.startswith("#"))
    return {name: command.strip() for name, colon, command in lines if colon}


@dataclass(frozen=True)
class Command:
    line: str
    folder: Path
    tag: str
    environment: Mapping[str, str]

    def start(self, output: int) -> subprocess.Popen[bytes]:
        program, _, arguments = self.line.partition(" ")
        if program == "python":
            # The launcher's own, whether or not its virtual environment is on the PATH.
            program = shlex.quote(sys.executable)
        return subprocess.Popen(
            ["/bin/sh", "-c", f"exec {program} {arguments}"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=self.folder,
            env={**self.environment, processes.TAG_VARIABLE: self.tag},
            # Ctrl-C then reaches only the launcher, which stops things in order.
            start_new_session=True,
        )

    def find(self) -> list[psutil.Process]:
        return processes.procfile_processes(self.tag, self.folder)

    def kill(self) -> None:
        processes.kill(self.find)
