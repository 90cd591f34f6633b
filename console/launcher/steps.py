"""The steps of a start that need Django, in a process that ends with the start.

It loads Django while the servers come up, and keeps the launcher small and responsive. Its input is a
socket, on which each line names a step; it answers with a line of JSON: a result, or what went wrong.
Its arguments name the processes that it forks first.
"""

import gc
import json
import logging
import socket
import sys
from collections.abc import Callable
from typing import Any

import django
from django.conf import settings
from django.db import connections, transaction

from console.access.accounts.chosen_key import chosen_key
from console.launcher import forking
from console.launcher.folder import DataFolder

logger = logging.getLogger(__name__)


def _prepare(nodes: list[dict[str, str]], demo: bool, regions: list[str]) -> list[str]:
    """Returns all Regions, with those of earlier starts."""
    from console.access.accounts.bootstrap import ensure_chosen_key, ensure_first_user
    from console.cluster.catalog import region_changes, region_list
    from console.cluster.control.disk_records import admit_nodes
    from console.cluster.control.release import migrate_control
    from console.cluster.nodes.bootstrap import NodeServer, register_nodes
    from console.lab.demo import switch

    migrate_control(unless_current=True)
    register_nodes([NodeServer(**node) for node in nodes])
    admit_nodes()
    folder = DataFolder(settings.RINGSIDE_DATA)
    region_changes.ensure(regions)
    folder.record_home_region(settings.RINGSIDE_REGION)
    # Saved before the commit: if that fails, the next start finds them unknown and draws again.
    with transaction.atomic():
        held = folder.credentials()
        if (working := ensure_first_user(held)) != held:
            folder.record_credentials(working)
    ensure_chosen_key(chosen_key())
    if not demo:
        switch.set_running(False)
    return region_list.names()


def _install_demo() -> None:
    from console.lab.demo import shop

    shop.install()


def _look_at_ranges(broken: list[str], since: float) -> dict[str, Any]:
    from console.cluster.health import stranded

    return stranded.look(broken, since)


_STEPS: dict[str, Callable[..., Any]] = {
    "prepare": _prepare,
    "look_at_ranges": _look_at_ranges,
    "install_demo": _install_demo,
}


def _run(step: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"result": _STEPS[step](**arguments)}
    except Exception as error:
        logger.exception("The step %s failed", step)
        return {"error": " ".join(str(error).split()) or type(error).__name__}
    finally:
        connections.close_all()


def _main() -> None:
    # Imports make many objects and little garbage, so collecting now would only cost time.
    gc.disable()
    django.setup()
    if orders := [forking.Order(**json.loads(argument)) for argument in sys.argv[1:]]:
        forking.fork(orders)
    gc.freeze()
    gc.enable()
    channel = socket.socket(fileno=sys.stdin.fileno())
    for line in channel.makefile("rb"):
        channel.sendall(json.dumps(_run(**json.loads(line))).encode() + b"\n")


if __name__ == "__main__":
    _main()
