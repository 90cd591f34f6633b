"""The `ringside` command: the launcher's and the REST API's, which start without Django, and Django's."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from console.commands.loading import add_load_flag, load_once
from console.commands.parsing import Parser, add_regions_flag, number_between
from console.common.launching.errors import LaunchError
from console.launcher import commands
from console.launcher.folder import DEFAULT_PATH, MAX_NODES, DataFolder
from console.launcher.up import DEFAULT_NODES, Lifetime, up

_SUMMARIES = {
    "up": "run a whole cluster",
    "down": "stop the cluster, and keep its data",
    "env": "print the variables that point clients at the cluster, for eval",
    "status": "show processes and faults",
    "heal": "end every fault",
}
# Each is a module of console.commands, whose `main` takes the arguments and gives the exit status.
_REST_COMMANDS = {
    "run": ("running.command", "run a command in a new sandbox, with the AWS variables set"),
    "record": ("recordings.record", "run a command in a new sandbox, and write its patterns to a file"),
    "shake": ("shaking.command", "run a command under each fault that it can meet, and find its bugs"),
    "trigger": ("triggering.command", "run a handler on the records of a stream or a queue"),
    "diff": ("recordings.diff", "compare two recordings, and fail if the newer one is worse"),
    "price": ("recordings.price", "work out what a recording costs, once or for a month"),
    "sandbox": ("sandbox", "make, list, save, reset and delete sandboxes"),
    "doctor": ("doctor.command", "check a cluster, and say what to fix"),
    "rebuild": ("rebuild", "bring back the ranges that have lost most of their disks"),
    "drill": ("drill", "list drills, or run one and exit with its verdict"),
    "import": ("imports", "load items into a table, or a design into the designer"),
    "export": ("exports", "save a table's items, or a design, as a file"),
    "backup": ("backup", "save a whole cluster as one file"),
    "restore": ("restore", "fill an empty cluster from such a file"),
    "enable": ("enable", "enable the users, tokens and keys that a restore left disabled"),
    "estimate": ("estimate", "work out a monthly bill, and check it against a budget"),
}
_AUDITED_DJANGO_COMMANDS = {"changepassword": "user.change_password", "createsuperuser": "user.create"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    arguments = sys.argv[1:] or ["--help"]
    try:
        if arguments[0] in (*_SUMMARIES, *_REST_COMMANDS) or arguments[0].startswith("-"):
            _run_own_command(arguments)
        else:
            _run_django_command()
    except LaunchError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _run_own_command(arguments: list[str]) -> None:
    try:
        if arguments[0] in _REST_COMMANDS:
            module, _ = _REST_COMMANDS[arguments[0]]
            sys.exit(import_module(f"console.commands.{module}").main(arguments[1:]))
        _run_launcher_command(_parser().parse_args(arguments))
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise LaunchError(f"Ringside cannot go on. {reason}.") from error


def _run_launcher_command(options: argparse.Namespace) -> None:
    folder = DataFolder(options.data)
    if options.command == "up":
        up(
            folder,
            host=options.host,
            port=options.port,
            api_port=options.api_port,
            nodes=options.nodes,
            any_key=options.any_key,
            demo=not options.no_demo,
            regions=options.regions,
            lifetime=Lifetime(options.detach, options.until_stdin_closes),
            fill=lambda: load_once(folder, options.load),
        )
    else:
        getattr(commands, options.command)(folder)


def _run_django_command() -> None:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    folder = DataFolder()
    if "RINGSIDE_CONTROL_URL" not in os.environ:
        with suppress(PermissionError):  # Another user's cluster.
            os.environ.update(folder.recorded_settings())
    try:
        settings.INSTALLED_APPS  # noqa: B018 - Django would hold this error back, and then not find the command
    except ImproperlyConfigured as error:
        raise LaunchError(str(error)) from error
    try:
        with _audited(sys.argv[1:]):
            execute_from_command_line(["ringside", *sys.argv[1:]])
    except OperationalError as error:
        if "RINGSIDE_CONTROL_URL" in os.environ:
            raise LaunchError(f"The control database failed: {' '.join(str(error).split())}") from error
        raise LaunchError(
            f"Ringside is not running in {folder.path}. Start it, or set RINGSIDE_DATA."
        ) from error


@contextmanager
def _audited(arguments: list[str]) -> Iterator[None]:
    action = _AUDITED_DJANGO_COMMANDS.get(arguments[0])
    if action is None or {"-h", "--help"}.intersection(arguments):
        yield
        return
    import django
    from django.db import connection

    django.setup()
    from console.access.audit.commands import recording_command

    # Fails at once if the cluster is not running, where the audit would wait.
    connection.ensure_connection()
    with recording_command(action, "", SystemExit, command=" ".join(arguments)):
        yield


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="ringside",
        description="A DynamoDB-compatible store that you can look inside and break on purpose.",
        epilog="`ringside help` lists the other commands, such as resetadmin and shell.",
    )
    parser.add_argument("--version", action="version", version=_version())
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _SUMMARIES.items():
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument(
            "--data", metavar="DIR", help=f"the data folder (default: $RINGSIDE_DATA, or {DEFAULT_PATH})"
        )
    for name, (_, summary) in _REST_COMMANDS.items():
        subparsers.add_parser(name, help=summary)
    add = subparsers.choices["up"].add_argument
    port = number_between(1, 65535)
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=port, default=8080, help="the console's port (default: %(default)s)")
    add("--api-port", type=port, default=8000, help="the DynamoDB endpoint's port (default: %(default)s)")
    add(
        "--nodes",
        type=number_between(1, MAX_NODES),
        help=f"how many nodes a new data folder starts with (default: {DEFAULT_NODES})",
    )
    add("--any-key", action="store_true", help="check no AWS key or signature; loopback only")
    add("--no-demo", action="store_true", help="make no shop table, and send no traffic to it")
    add_regions_flag(subparsers.choices["up"], "the Regions to have; a later start removes none")
    add_load_flag(subparsers.choices["up"])
    add = subparsers.choices["up"].add_mutually_exclusive_group().add_argument
    add("--detach", action="store_true", help="return once it is ready, and leave it running")
    add("--until-stdin-closes", action="store_true", help="stop when standard input ends")
    return parser


def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return f"ringside {version('ringside')}"
    except PackageNotFoundError:
        return "ringside, from a checkout that is not installed"
