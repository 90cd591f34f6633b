"""The Procfile's processes."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import psutil

from console.launcher import processes
from console.launcher.spares import Spare


def read_procfile() -> dict[str, str]:
    """Shell commands by process name. A wheel has the file in this package, and a checkout at its top."""
    packaged = Path(__file__).with_name("Procfile")
    path = packaged if packaged.exists() else Path(__file__).parents[2] / "Procfile"
    lines = (line.partition(":") for line in path.read_text().splitlines() if not line.startswith("#"))
    return {name: command.strip() for name, colon, command in lines if colon}


@dataclass
class Command:
    line: str
    folder: Path
    tag: str
    environment: Mapping[str, str]
    _spare: Spare | None = None

    def order_spare(self, name: str, output: int) -> Spare | None:
        """Have the next start use a forked process, if the line runs a module of Python."""
        if self.line.startswith("python -m "):
            script = f"printf '%s\\0' {self.line.removeprefix('python -m ')}"
            words = subprocess.check_output(["/bin/sh", "-c", script], env=self.environment)
            self._spare = Spare(name, os.fsdecode(words).split("\0")[:-1], self.tag, output)
        return self._spare

    def start(self, output: int) -> processes.Process:
        if self._spare and (process := self._spare.release()):
            return process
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
