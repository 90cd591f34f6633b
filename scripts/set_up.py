"""Installs what `make run` or `make test` lacks. It runs before .venv exists, on the standard library."""

import hashlib
import os
import platform
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.launcher.installing import INSTALL_COMMANDS, ensure_postgres, install_system_package, succeeds
from console.launcher.terminal import say
from scripts.chromium import find_chromium

CHECKOUT = Path(__file__).parents[1]
VENV = CHECKOUT / ".venv"
VENV_PYTHON = VENV / "bin" / "python"
BIOME_VERSION = "2.6.12"
BIOME_PREFIX = VENV / "biome"

CHROMIUM_PACKAGES = dict.fromkeys(INSTALL_COMMANDS, "chromium")
DEBIAN_CHROMIUM_PACKAGES = {"apt-get": "chromium-headless-shell"}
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


def ensure_chromium() -> None:
    if not find_chromium() and not os.environ.get("RINGSIDE_CHROMIUM"):
        is_debian = sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian"
        install_system_package("Chromium", DEBIAN_CHROMIUM_PACKAGES if is_debian else CHROMIUM_PACKAGES)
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


if __name__ == "__main__":
    os.chdir(CHECKOUT)
    try:
        main(sys.argv[1])
    except LaunchError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
