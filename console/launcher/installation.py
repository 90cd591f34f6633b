"""Finds PostgreSQL's programs, and the user who may run them."""

import grp
import os
import pwd
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from console.common.launching.errors import LaunchError

OLDEST_MAJOR = 15

# Above the ids that people get, and between those that systemd hands out. A container's 65,536 include them.
_UNUSED_IDS = range(60900, 61184)

_USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/local/pgsql/bin",
    "usr/libexec/postgresql*",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)


class Account(NamedTuple):
    uid: int
    gid: int


@dataclass(frozen=True)
class Installation:
    folder: Path
    major: int
    # Set only under root, which PostgreSQL refuses to run as.
    account: Account | None

    def with_a_name(self) -> Self:
        """For initdb, whose user must have one. Our group keeps that user's programs from tracing it."""
        if self.account is None or _is_taken(self.account.uid):
            return self
        return replace(self, account=Account(_named("postgres", "nobody").uid, self.account.gid))

    def process_options(self) -> dict[str, Any]:
        """Arguments for `subprocess` that run one of these programs as the right user."""
        return _process_options(self.account)

    def hand_over(self, tree: Path) -> None:
        """Give a folder of ours, and all that is in it, to the user that PostgreSQL runs as."""
        if self.account is None or tree.stat().st_uid == self.account.uid:
            return
        # The top comes last, so that its owner tells whether the job was finished.
        for path in (*tree.rglob("*"), tree):
            os.chown(path, *self.account, follow_symlinks=False)


def private_prefix() -> Path:
    """Where Ringside puts conda-forge's build. Root's home would be closed to the user who runs it."""
    if os.geteuid() == 0:
        return Path("/opt/ringside/postgresql")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "ringside/postgresql"


def find_postgres(major: int | None = None) -> Installation:
    """Return the first usable PostgreSQL; with `major`, the first of the version that wrote some files."""
    account = _account()
    setting = os.environ.get("RINGSIDE_POSTGRES_BIN")
    for folder in [Path(setting).absolute()] if setting else _candidates():
        found = _major_in(folder, account)
        if found >= OLDEST_MAJOR and major in (None, found):
            return Installation(folder, found, account)
    wanted = f"{major}, which wrote this data folder," if major else f"{OLDEST_MAJOR} or newer"
    if account is not None:
        name = os.environ.get("RINGSIDE_POSTGRES_USER")
        wanted += f" that {f'the user {name}' if name else 'every user'} can run"
    if setting:
        raise LaunchError(f"RINGSIDE_POSTGRES_BIN is {setting}, but no PostgreSQL {wanted} is there.")
    raise LaunchError(
        f"No PostgreSQL {wanted} was found. Install it, or set RINGSIDE_POSTGRES_BIN to its bin folder."
    )


def _candidates() -> Iterator[Path]:
    for entry in os.get_exec_path():
        program = Path(entry, "postgres")
        if os.access(program, os.X_OK):
            yield program.resolve().parent
    yield private_prefix() / "bin"
    for pattern in _USUAL_FOLDERS:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _major_in(folder: Path, account: Account | None) -> int:
    """The version of the server in a folder, or 0 if there is none that the account can run."""
    if not os.access(folder / "initdb", os.X_OK):
        return 0
    try:
        answer = subprocess.run(
            [folder / "postgres", "--version"], capture_output=True, timeout=30, **_process_options(account)
        )
    except (OSError, subprocess.TimeoutExpired):
        return 0
    version = re.search(rb"\(PostgreSQL\) (\d+)", answer.stdout)
    return int(version[1]) if version else 0


def _account() -> Account | None:
    """By default an id of no user. Any program of a shared user could open the sockets, files and memory."""
    if os.geteuid() != 0:
        return None
    if setting := os.environ.get("RINGSIDE_POSTGRES_USER"):
        return _named(setting)
    for number in _UNUSED_IDS:
        if not _is_taken(number):
            return Account(number, number)
    raise LaunchError("No user id is free for PostgreSQL. Set RINGSIDE_POSTGRES_USER to a user of its own.")


def _is_taken(number: int) -> bool:
    for look_up in (pwd.getpwuid, grp.getgrgid):
        with suppress(KeyError):
            return bool(look_up(number))
    return False


def _named(*names: str) -> Account:
    for name in names:
        try:
            account = pwd.getpwnam(name)
        except KeyError:
            continue
        if account.pw_uid != 0:
            return Account(account.pw_uid, account.pw_gid)
    raise LaunchError(
        f"PostgreSQL cannot run as root, and there is no unprivileged user {' or '.join(names)}. "
        "Set RINGSIDE_POSTGRES_USER to one."
    )


def _process_options(account: Account | None) -> dict[str, Any]:
    # PGPORT, PGDATA and the like describe some other server.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    options: dict[str, Any] = {"cwd": "/", "env": {**environment, "LC_ALL": "C"}}
    if account is not None:
        options |= {"user": account.uid, "group": account.gid, "extra_groups": []}
    return options
