"""`ringside sandbox`."""

import argparse
import os
import shlex
from typing import Any

from console.commands.client import RestClient
from console.commands.parsing import Parser
from console.commands.terminal import tell
from console.common.launching.errors import LaunchError
from console.launcher.environment import FOREIGN_VARIABLES

_CHANGES = {
    "save": ("POST", "save/", "saved", "remember what a sandbox holds, for reset"),
    "reset": ("POST", "reset/", "reset", "put a sandbox back to its save, or empty it if it has none"),
    "delete": ("DELETE", "", "deleted", "delete a sandbox, with all that it holds"),
}


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    client = RestClient.from_environment(options.data)
    if options.action == "create":
        _create(client, options)
    elif options.action == "list":
        print(f"{'ID':<8}{'OWNER':<16}{'CREATED':<22}NAME")
        for one in client.every("sandboxes/"):
            print(f"{one['id']:<7} {one['owner']:<15} {one['created_at'][:19]:<21} {one['name']}")
    else:
        method, path, done, _ = _CHANGES[options.action]
        chosen = _find(client, options.sandbox)
        client.call(method, f"sandboxes/{chosen}/{path}")
        print(f"Sandbox {chosen} is {done}.")
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = Parser(prog="ringside sandbox", description="Make, list, save, reset and delete sandboxes.")
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    summaries = {"create": "make a sandbox, and print its variables for eval", "list": "list the sandboxes"}
    for name, summary in (summaries | {name: change[-1] for name, change in _CHANGES.items()}).items():
        add = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False).add_argument
        add("--data", metavar="DIR", help="the cluster's data folder, in place of RINGSIDE_URL")
        if name == "create":
            add("name", nargs="?", default="", metavar="NAME", help="what it is for")
            add("--copy-of", metavar="SANDBOX", help="start with what this sandbox holds; an id or a name")
        elif name in _CHANGES:
            add("sandbox", nargs="?", metavar="SANDBOX", help="an id or a name (default: RINGSIDE_TOKEN's)")
    return parser.parse_args(arguments)


def _create(client: RestClient, options: argparse.Namespace) -> None:
    body: dict[str, Any] = {"name": options.name}
    if options.copy_of is not None:
        body["copy_of"] = _find(client, options.copy_of)
    made = client.call("POST", "sandboxes/", body)
    tell(f"Made sandbox {made['id']}.")
    if foreign := [name for name in FOREIGN_VARIABLES if os.environ.get(name)]:
        print("unset", *foreign)
    for name, value in made["env"].items():
        print(f"export {name}={shlex.quote(value)}")


def _find(client: RestClient, wanted: str | None) -> int:
    if wanted is None:
        if (own := client.own_sandbox()) is None:
            raise LaunchError("Give a sandbox's id or name. `ringside sandbox list` shows them.")
        return own
    listed = list(client.every("sandboxes/"))
    found: list[int] = [one["id"] for one in listed if wanted and one["name"] == wanted]
    if wanted.isdecimal():
        # A name may be a number too, such as that of a pull request.
        number = int(wanted)
        if not found or found == [number]:
            return number
        if any(one["id"] == number for one in listed):
            raise LaunchError(
                f"{wanted} is the id of one sandbox, and the name of sandbox {found[0]}. "
                f"Give an account number: {number:012} or {found[0]:012}."
            )
    if not found:
        raise LaunchError(f"No sandbox is named {wanted!r}. `ringside sandbox list` shows them.")
    if len(found) > 1:
        raise LaunchError(f"Sandboxes {', '.join(map(str, found))} are all named {wanted!r}. Give an id.")
    return found[0]
