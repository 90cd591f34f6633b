"""`ringside rebuild`."""

import sys
import time
from typing import Any

from console.commands.client import RestClient
from console.commands.parsing import parser_for
from console.commands.terminal import tell

_POLL_S = 0.5
_SOURCES = {"replica": "the replica on {node}", "older": "an older copy on {node}", "none": "nothing"}


def main(arguments: list[str]) -> int:
    parser = parser_for(
        "rebuild",
        "Show what rebuilding the ranges that have lost most of their disks may lose, and do it if you "
        "agree. Exits with 0 once they serve again.",
    )
    parser.add_argument(
        "--plan", metavar="ID", help="carry out the plan that an earlier call showed, without asking"
    )
    options = parser.parse_args(arguments)
    client = RestClient.from_environment(options.data)
    plan = options.plan or _agreed(client.call("POST", "rebuilds/preview/", {}))
    if not plan:
        return 1
    rebuild, told = client.call("POST", "rebuilds/", {"plan": plan}), None
    while not rebuild["ended_at"]:
        if rebuild["obstacle"] and rebuild["obstacle"] != told:
            tell(told := rebuild["obstacle"])
        time.sleep(_POLL_S)
        rebuild = client.call("GET", f"rebuilds/{rebuild['id']}/")
    tell(f"{len(rebuild['ranges'])} ranges were rebuilt.")
    return 0


def _agreed(shown: dict[str, Any]) -> str | None:
    for one in shown["ranges"]:
        source = _SOURCES[one["copy"]].format(node=one["node"])
        print(f"Range {one['range']} starts again on {', '.join(one['replicas'])}, from {source}.")
    print("\nThis cannot be undone.", *shown["losses"], sep="\n- ", end="\n\n")
    if sys.stdin.isatty():
        print("Type rebuild to go on: ", end="", flush=True)
        if sys.stdin.readline().strip() == "rebuild":
            return str(shown["plan"])
    print(f"Nothing was done. To do just this, run the command again with --plan {shown['plan']}")
    return None
