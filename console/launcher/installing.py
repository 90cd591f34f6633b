"""Installs PostgreSQL and other system packages. `make run` uses it too, on the standard library alone."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.launcher.installation import OLDEST_MAJOR, find_postgres, private_prefix
from console.launcher.terminal import say

INSTALL_COMMANDS = {
    "apt-get": "apt-get update && apt-get install -y --no-install-recommends {}",
    "dnf": "dnf install -y {}",
    "apk": "apk add {}",
    "pacman": "pacman -S --needed --noconfirm {}",
    "brew": "brew install {}",
}
POSTGRES_PACKAGES = {
    "apt-get": "postgresql",
    "dnf": "postgresql-server",
    "apk": "postgresql",
    "pacman": "postgresql",
    "brew": "postgresql@17",
}


def offer_postgres() -> None:
    """If there is none, ask whether to install it. Nothing is installed without a yes at a terminal."""
    try:
        find_postgres()
    except LaunchError as missing:
        if _is_configured():
            raise
        if not os.isatty(0):
            raise LaunchError(f"{missing} At a terminal, `ringside up` offers to install it.") from None
        source = f"conda-forge's build into {private_prefix()}" if _conda() else "the system's package"
        print(f"Ringside needs PostgreSQL. Install {source}? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise
        ensure_postgres()


def ensure_postgres() -> None:
    if _is_configured():
        find_postgres()
    if has_postgres():
        return
    if conda := _conda():
        prefix = private_prefix()
        say(f"PostgreSQL {OLDEST_MAJOR} or newer is missing. Installing conda-forge's build into {prefix}.")
        source = ["--override-channels", "--channel", "conda-forge", f"postgresql>={OLDEST_MAJOR}"]
        if succeeds(conda, "create", "--yes", "--quiet", "--prefix", prefix, *source) and has_postgres():
            return
    install_system_package(f"PostgreSQL {OLDEST_MAJOR} or newer", POSTGRES_PACKAGES)
    find_postgres()


def has_postgres() -> bool:
    try:
        find_postgres()
    except LaunchError:
        return False
    return True


def install_system_package(what: str, packages: dict[str, str]) -> None:
    manager = next(filter(shutil.which, packages), None)
    if manager is None:
        raise LaunchError(f"{what} is missing. Install it with your system's package manager, and try again.")
    line = INSTALL_COMMANDS[manager].format(packages[manager])
    command = ["sh", "-c", f"export DEBIAN_FRONTEND=noninteractive; {line}"]
    if manager != "brew" and os.geteuid() != 0:
        # With no terminal, sudo must not wait for a password.
        command = ["sudo", *([] if sys.stdin.isatty() else ["--non-interactive"]), *command]
        line = f"sudo sh -c {shlex.quote(line)}"
    if shutil.which(command[0]):
        say(f"{what} is missing. Installing the system's package: {line}")
        if succeeds(*command):
            return
    raise LaunchError(f"{what} is missing, and could not be installed. This command would do it:\n  {line}")


def succeeds(*command: str | Path) -> bool:
    # Under root, PostgreSQL's own user must be able to read what is installed.
    return subprocess.run(command, umask=0o022).returncode == 0


def _is_configured() -> bool:
    """If a setting is wrong, another install would not help."""
    return bool(os.environ.get("RINGSIDE_POSTGRES_BIN") or os.environ.get("RINGSIDE_POSTGRES_USER"))


def _conda() -> str | None:
    return shutil.which("micromamba") or shutil.which("conda")
