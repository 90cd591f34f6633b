"""It only runs the handler. The cluster decides what is delivered and when, just as for a URL."""

import argparse
import json
import os
import signal
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

from console.commands.client import RestClient, RestError
from console.commands.parsing import Parser, number_between, parser_for
from console.commands.terminal import tell
from console.commands.triggering.handlers import Command, Function
from console.common.launching.errors import LaunchError
from console.launcher.folder import DataFolder
from pytest_ringside.env_file import exported

_NUMBERS = {
    "batch_size": ("--batch-size", "N", "the most records in one event"),
    "window_s": ("--window", "SECONDS", "how long to wait for a batch to fill"),
    "timeout_s": ("--timeout", "SECONDS", "how long the handler may take"),
    "max_retries": ("--max-retries", "N", "give up a stream's batch after this many retries"),
    "max_age_s": ("--max-age", "SECONDS", "give up a stream's records at this age"),
}
_SETTINGS = (*_NUMBERS, "filters", "bisect", "partial_failures", "failure_queue")
_RETRY_S = 0.5
_MAX_ERROR = 1000
_MAX_REPLY = 1 << 20


def main(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parser, words = _parser(), arguments[split + 1 :]
    options = parser.parse_args(arguments[:split])
    if bool(words) == bool(options.handler):
        parser.error("give either --handler MODULE.FUNCTION, or a command after --")
    if options.handler and "." not in options.handler:
        parser.error("--handler is a module and a function, such as app.handler")
    client = RestClient.from_environment(options.data)
    client.region = options.region
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    variables = _variables(options)
    with closing(Command(words, variables) if words else Function(options.handler, variables)) as handler:
        path = f"triggers/{quote(options.name, safe='')}/"
        trigger = _set_up(client, path, options)
        tell(f"The trigger {options.name} delivers the records of {trigger['table'] or trigger['queue']}.")
        problem = ""
        while True:
            if invocation := _through_outage(client, "POST", f"{path}next/", {}):
                _serve(client, path, handler, invocation)
            elif options.drain:
                trigger = _through_outage(client, "GET", path)
                if _is_drained(trigger):
                    return 0
                if trigger["problem"] not in ("", problem):
                    tell(f"Waiting, as the trigger cannot go on. {trigger['problem']}")
                problem = trigger["problem"]


def _parser() -> Parser:
    parser = parser_for(
        "trigger",
        "Run a handler on the records of a stream or a queue, as Lambda would. Give a Python function, or "
        "after -- a command that reads each event on standard input. The trigger is made if it is missing.",
    )
    add = parser.add_argument
    add("name", help="the trigger's name, under which its place is kept")
    add("--handler", metavar="MODULE.FUNCTION", help="a Python function, which python3 runs in this folder")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--table", help="the table whose stream a new trigger reads")
    source("--queue", help="the queue that a new trigger reads")
    add("--start", choices=("latest", "oldest"), help="where a new trigger starts in its stream")
    add("--region", help="the Region, if it is not the home Region")
    add("--drain", action="store_true", help="exit once no record is waiting")
    for name, (flag, metavar, purpose) in _NUMBERS.items():
        add(flag, dest=name, metavar=metavar, type=number_between(0, 604_800), help=purpose)
    add("--filter", dest="filters", metavar="JSON", action="append", type=_pattern, help="a Lambda pattern")
    add("--bisect", action=argparse.BooleanOptionalAction, help="halve a stream's batch that fails")
    add("--partial-failures", action=argparse.BooleanOptionalAction, help="heed batchItemFailures")
    add("--failure-queue", metavar="QUEUE", help="the queue to tell of records that are given up")
    return parser


def _pattern(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"it is not JSON: {error}") from None


def _variables(options: argparse.Namespace) -> dict[str, str]:
    """The handler's own AWS clients must reach the cluster that its events come from."""
    variables = {**os.environ, "AWS_LAMBDA_FUNCTION_NAME": options.name}
    if options.data is not None or not variables.get("RINGSIDE_URL"):
        variables |= exported(DataFolder(options.data).env)
    if options.region:
        variables |= dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), options.region)
    return variables


def _set_up(client: RestClient, path: str, options: argparse.Namespace) -> Any:
    given = {name: value for name, value in vars(options).items() if value is not None}
    settings = {name: given[name] for name in _SETTINGS if name in given}
    source = {name: given[name] for name in ("table", "queue") if name in given}
    if source:
        try:
            start = {"start": options.start} if options.start else {}
            return client.call("POST", "triggers/", {"name": options.name} | source | start | settings)
        except RestError as error:
            if error.status != 409:
                raise
    trigger = client.call("GET", path)
    if any(trigger[kind] != name for kind, name in source.items()):
        raise LaunchError(f"The trigger {options.name} reads {trigger['table'] or trigger['queue']}.")
    if trigger["url"]:
        raise LaunchError(f"The trigger {options.name} delivers to a URL. Choose another name.")
    if not trigger["enabled"]:
        tell("The trigger is paused. Resume it in the console.")
    return client.call("PATCH", path, settings) if settings else trigger


def _serve(client: RestClient, path: str, handler: Command | Function, invocation: dict[str, Any]) -> None:
    try:
        result = handler.invoke(invocation)
    except (KeyboardInterrupt, LaunchError, OSError):
        stopped = {"id": invocation["id"], "error": "`ringside trigger` was stopped.", "has_run": False}
        with suppress(RestError):
            client.call("POST", f"{path}result/", stopped)
        raise
    if len(result.get("reply", "")) > _MAX_REPLY:
        result = {"error": f"The handler's reply has more than {_MAX_REPLY:,} characters."}
    if "error" in result:
        result["error"] = result["error"][:_MAX_ERROR]
        tell(f"The batch failed. {result['error']}")
    # The API takes neither U+0000 nor half a surrogate pair.
    clean = {name: text.encode(errors="replace").decode().replace("\0", "?") for name, text in result.items()}
    _through_outage(client, "POST", f"{path}result/", {"id": invocation["id"], **clean})


def _is_drained(trigger: dict[str, Any]) -> bool:
    return trigger["lag_s"] is None and not trigger["problem"]


def _through_outage(client: RestClient, method: str, path: str, body: object = None) -> Any:
    told = False
    while True:
        try:
            return client.call(method, path, body)
        except RestError as error:
            if 0 < error.status < 500:
                raise
            if not told:
                told = True
                tell(f"Waiting for the cluster. {error}")
        time.sleep(_RETRY_S)
