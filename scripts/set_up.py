"""Installs what `make run` or `make test` lacks. It runs before .venv exists, on the standard library."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.launcher.installation import OLDEST_MAJOR, find_postgres, private_prefix
from console.launcher.terminal import say
from scripts.chromium import find_chromium

CHECKOUT = Path(__file__).parents[1]
VENV = CHECKOUT / ".venv"
VENV_PYTHON = VENV / "bin" / "python"
BIOME_VERSION = "2.6.12"
BIOME_PREFIX = VENV / "biome"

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
CHROMIUM_PACKAGES = dict.fromkeys(INSTALL_COMMANDS, "chromium")
NPM_PACKAGES = {**dict.fromkeys(INSTALL_COMMANDS, "npm"), "brew": "node"}
VENV_PACKAGES = {"apt-get": f"python3.{sys.version_info.minor}-venv"}


def main(purpose: str) -> None:
    ensure_venv()
    ensure_packages("requirements-dev.txt" if purpose == "test" else "requirements.txt")
    ensure_postgres()
    if purpose == "test":
        ensure_chromium()
        ensure_biome()
        ensure_bytecode()


def ensure_venv() -> None:
    if VENV_PYTHON.exists() and any(VENV.glob("lib/*/site-packages/pip")):
        return
    # Debian keeps ensurepip in a package of its own. Any other pip can stand in for it.
    if find_spec("ensurepip") is None and find_spec("pip") is not None:
        say("Creating .venv.")
        if succeeds(sys.executable, "-m", "venv", "--without-pip", VENV) and succeeds(
            sys.executable, "-m", "pip", "--python", VENV_PYTHON, "install", "--quiet", "pip"
        ):
            return
    if find_spec("ensurepip") is None:
        install_system_package("Python's venv module", VENV_PACKAGES)
    say("Creating .venv.")
    if not succeeds(sys.executable, "-m", "venv", VENV):
        raise LaunchError(f"{sys.executable} could not create .venv. Delete .venv and try again.")


def ensure_packages(requirements: str) -> None:
    # The checkout's path is in it because an editable install does not follow a move.
    digest = hashlib.sha256(f"{CHECKOUT} {sys.version_info[:2]}".encode())
    for name in (requirements, "requirements.txt", "pyproject.toml"):
        digest.update((CHECKOUT / name).read_bytes())
    stamp = VENV / f"installed-{requirements}"
    if stamp.exists() and stamp.read_text() == digest.hexdigest():
        return
    say(f"Installing {requirements} into .venv.")
    options = ["--quiet", "--disable-pip-version-check", "--requirement", requirements, "--editable", "."]
    if not succeeds(VENV_PYTHON, "-m", "pip", "install", *options):
        raise LaunchError(f"pip could not install {requirements}; its reason is above.")
    stamp.write_text(digest.hexdigest())


def ensure_postgres() -> None:
    if os.environ.get("RINGSIDE_POSTGRES_BIN") or os.environ.get("RINGSIDE_POSTGRES_USER"):
        # If a setting is wrong, another install would not help.
        find_postgres()
    if has_postgres():
        return
    if conda := shutil.which("micromamba") or shutil.which("conda"):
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


def ensure_chromium() -> None:
    if not find_chromium() and not os.environ.get("RINGSIDE_CHROMIUM"):
        install_system_package("Chromium", CHROMIUM_PACKAGES)
    if not find_chromium():
        raise LaunchError("Chromium was not found. Set RINGSIDE_CHROMIUM to its program.")


def ensure_biome() -> None:
    """The linter of JavaScript. It is all that needs Node."""
    stamp = BIOME_PREFIX / "installed"
    if stamp.exists() and stamp.read_text() == BIOME_VERSION:
        return
    if not shutil.which("npm"):
        install_system_package("npm", NPM_PACKAGES)
    say(f"Installing Biome {BIOME_VERSION} into .venv.")
    BIOME_PREFIX.mkdir(exist_ok=True)
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--no-package-lock"]
    if not succeeds("npm", "install", "--prefix", BIOME_PREFIX, *options, f"@biomejs/biome@{BIOME_VERSION}"):
        raise LaunchError("npm could not install Biome; its reason is above.")
    stamp.write_text(BIOME_VERSION)


def ensure_bytecode() -> None:
    """Where PYTHONDONTWRITEBYTECODE is set, each process of each test's cluster would compile the source."""
    succeeds(VENV_PYTHON, "-m", "compileall", "-q", "console", "storeengine", "pytest_ringside")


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
    return subprocess.run(command, cwd=CHECKOUT, umask=0o022).returncode == 0


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except LaunchError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
