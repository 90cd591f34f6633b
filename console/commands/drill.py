"""`ringside drill`."""

import argparse
import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from console.commands.client import RestClient, RestError
from console.commands.drill_command import DrilledCommand
from console.commands.loading import add_load_flag
from console.commands.parsing import Parser, add_regions_flag, number_between
from console.commands.running import child
from console.commands.running.sandboxes import new_sandbox, some_cluster
from console.commands.terminal import print_result, tell
from console.common.files.decoding import whole_text
from console.common.files.errors import FileError
from console.common.launching.errors import LaunchError
from console.lab.drills.plan import MAX_WAIT_S
from console.lab.drills.wording import application_in_words, regions_in_words

NO_VERDICT = 2

_EXIT_STATUSES = {"passed": 0, "failed": 1}
_MAX_FILE_BYTES = 1 << 20
_POLL_S = 0.5
_SILENT_WORKER_S = 60
_LOST_SHOWN = 20
_WAIT_S = 30
_IDLE_S = 120
"""How long the sandbox outlives a runner that was killed before its run began."""


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    # Exit status 1 is a verdict, so nothing else may end in it.
    try:
        if options.command:
            return _run_command(options)
        client = RestClient.from_environment(options.data)
        return _list(client, options) if options.action == "list" else _run(client, options)
    except LaunchError as error:
        tell(str(error))
    except OSError as error:
        tell(f"{error.filename}: {error.strerror}.")
    return NO_VERDICT


def follow(
    client: RestClient,
    run: dict[str, Any],
    say: Callable[[str], None],
    tend: Callable[[dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Wait for a run's end, showing `tend` each look. Ctrl+C aborts it, and so does a silent worker."""
    path = f"runs/{run['id']}/"
    # The drill itself may take the control database down, and with it the REST API.
    patience_s = run["report"]["seconds"] + _SILENT_WORKER_S
    unchanged = 0
    told: set[str] = set()
    try:
        while run["state"] != "finished":
            if tend:
                tend(run)
            time.sleep(_POLL_S)
            earlier, run = run, client.get_through_outage(path, patience_s)
            unchanged = unchanged + 1 if run["seen_at"] == earlier["seen_at"] else 0
            if unchanged * _POLL_S > _SILENT_WORKER_S:
                say(f"No worker has been heard from for {_SILENT_WORKER_S} s.")
                run, unchanged = client.call("POST", f"{path}abort/"), 0
            for mark in run["report"]["marks"]:
                if (line := f"{mark['at']:6.1f} s  {mark['text']}") not in told:
                    told.add(line)
                    say(line)
    except (KeyboardInterrupt, child.Signalled, LaunchError):
        with suppress(RestError):
            client.call("POST", f"{path}abort/")
        raise
    return run


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _parser()
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:end])
    options.command = arguments[end + 1 :]
    example = "as in `ringside drill run leader-crash -- python app.py`"
    if end < len(arguments) and not (options.action == "run" and options.command and options.command[0]):
        parser.error(f"give a drill and a command, {example}")
    if options.action == "run":
        given = options.check is not None, options.load, options.repeat, options.wait is not None
        if any(given) and not options.command:
            parser.error(f"--check, --load, --repeat and --wait go with a command, {example}")
        if options.regions and not options.command:
            parser.error(f"--regions goes with a command, {example}")
        if options.check is not None and not options.check.strip():
            parser.error("--check is empty, so it could never fail")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = Parser(prog="ringside drill", description="List drills, or run one.", allow_abbrev=False)
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the built-in and the saved drills", allow_abbrev=False)
    running = actions.add_parser(
        "run",
        help="run a drill, and wait for its verdict",
        usage="%(prog)s NAME_OR_FILE [options] [-- COMMAND]",
        description="With a COMMAND, that is the workload. It runs here, in a new sandbox.",
        epilog="The exit status is 0 if it passed, 1 if it failed, and 2 without a verdict.",
        allow_abbrev=False,
    )
    running.add_argument("drill", metavar="NAME_OR_FILE", help="a drill's name, or a YAML file")
    running.add_argument("--encoding", help="the file's encoding, if it is not Unicode, such as cp1252")
    running.add_argument("--seed", type=int, help="repeat the choices of an earlier run")
    running.add_argument("--junit", type=Path, metavar="FILE", help="also save the report as JUnit XML")
    running.add_argument("--check", metavar="COMMAND", help="a shell command that judges the data afterwards")
    running.add_argument(
        "--repeat", action="store_true", help="run the command again and again, until the faults are over"
    )
    running.add_argument(
        "--wait",
        type=number_between(0, MAX_WAIT_S),
        metavar="SECONDS",
        help=f"how long the command may outlast the drill before it is stopped (default: {_WAIT_S})",
    )
    add_load_flag(running)
    add_regions_flag(running)
    for action in (listing, running):
        action.add_argument("--json", action="store_true", help="print what the REST API answers")
        action.add_argument(
            "--data", metavar="DIR", help="the cluster's data folder, in place of RINGSIDE_URL"
        )
    return parser


def _list(client: RestClient, options: argparse.Namespace) -> int:
    pages = [client.call("GET", "drills/")]
    while pages[-1]["next"]:
        pages.append(client.call("GET", f"drills/?page={len(pages) + 1}"))
    drills = [drill for page in pages for drill in page["results"]]
    if options.json:
        print(json.dumps(drills, indent=2))
        return 0
    width = max(len(drill["name"]) for drill in drills)
    for drill in drills:
        print(f"{drill['name']:{width}}  {drill['seconds']:4g} s  {' '.join(drill['description'].split())}")
    return 0


def _run_command(options: argparse.Namespace) -> int:
    wait_s = _WAIT_S if options.wait is None else options.wait
    command = DrilledCommand(options.command, options.check, wait_s, repeats=options.repeat)
    # Without the arguments, which may hold secrets, as every user sees this name.
    name = ascii(Path(options.command[0]).name)[1:-1][:70]
    with child.unwinding_on_signals(), some_cluster(options.data, options.regions) as (client, _):
        if client.own_sandbox() is not None:
            raise LaunchError("A drill acts on the whole cluster, so it needs the cluster's token.")
        with new_sandbox(client, f"drill {name}", options.load, idle_s=_IDLE_S) as sandbox, command.kept():
            told = {"name": name, "sandbox": sandbox.id, "has_check": options.check is not None}
            return _run(client, options, told, partial(command.tend, client, sandbox.variables))


def _run(
    client: RestClient,
    options: argparse.Namespace,
    command: dict[str, Any] | None = None,
    tend: Callable[[dict[str, Any]], None] | None = None,
) -> int:
    if options.junit and (options.junit.is_dir() or not options.junit.parent.is_dir()):
        raise RestError(f"{options.junit} cannot be written: it must be a file in a folder that exists.")
    body = {
        name: value for name, value in (("seed", options.seed), ("command", command)) if value is not None
    }
    run = _start(client, options.drill, options.encoding, body)
    tell(f"Run {run['id']} of {run['drill']}, with seed {run['seed']}: {client.url}/drills/runs/{run['id']}/")
    run = follow(client, run, tell, tend)
    print_result(json.dumps(run, indent=2) if options.json else _in_words(run))
    if options.junit:
        with options.junit.open("wb") as target:
            client.download(f"runs/{run['id']}/junit/", target)
    return _EXIT_STATUSES.get(run["verdict"], NO_VERDICT)


def _start(client: RestClient, drill: str, encoding: str | None, body: dict[str, Any]) -> Any:
    file = Path(drill)
    # A drill's name has neither a dot nor a slash.
    if not (file.is_file() or "." in drill or "/" in drill):
        return client.call("POST", f"drills/{quote(drill, safe='', errors='replace')}/runs/", body)
    with file.open("rb") as source:
        content = source.read(_MAX_FILE_BYTES + 1)
    try:
        return client.call(
            "POST", "runs/", {"source": whole_text(content, _MAX_FILE_BYTES, encoding), **body}
        )
    except FileError as error:
        raise RestError(f"{file}: {error.message}") from None
    except RestError as error:
        raise RestError(f"{file}: {error}" if error.status == 400 else str(error)) from None


def _in_words(run: dict[str, Any]) -> str:
    report = run["report"]
    lines = [*application_in_words(report), *regions_in_words(report)]
    lines += [f"{one['verdict']:8} {one['title']}: {one['detail']}" for one in report["objectives"]]
    for check in report["checks"]:
        if lost := check["lost_writes"]:
            lines.append(f"Lost by {check['workload']}:")
            lines += [f"  {write['ended_s']:6.2f} s  {write['text']}" for write in lost[:_LOST_SHOWN]]
            if len(lost) > _LOST_SHOWN:
                lines.append(f"  and {len(lost) - _LOST_SHOWN:,} more, which --json lists")
    lines += [
        f"The {one['text']} was not set: {one['refusal']}" for one in report["faults"] if one["refusal"]
    ]
    return "\n".join([*lines, f"{run['drill']}: {run['verdict']}. {run['summary']}"])
