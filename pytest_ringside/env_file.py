"""Reads the variables that `ringside up` leaves in its data folder."""

import shlex
from pathlib import Path


def exported(env: Path) -> dict[str, str]:
    try:
        lines = env.read_text(encoding="utf-8").splitlines()
    except OSError:
        return {}
    return dict(shlex.split(line)[1].split("=", 1) for line in lines if line.startswith("export "))
