"""Which tables and queues there are, and who made them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import botocore.handlers

from pytest_ringside.rest import Rest

Made = tuple[str, str]
"""The REST path of its kind, and its name."""

TABLES, QUEUES = "tables/", "queues/"
NAMED_BY = {TABLES: "TableName", QUEUES: "name"}

_EVENT = "before-parameter-build"
_MAKERS = {
    "CreateTable": (TABLES, "TableName"),
    "RestoreTableFromBackup": (TABLES, "TargetTableName"),
    "RestoreTableToPointInTime": (TABLES, "TargetTableName"),
    "CreateQueue": (QUEUES, "QueueName"),
}
_listeners: list[set[Made]] = []


def present(rest: Rest) -> set[tuple[Made, str]]:
    """Each with its Region."""
    return {
        ((kind, one[member]), region["name"])
        for region in rest.each("regions/")
        for kind, member in NAMED_BY.items()
        for one in rest.each(f"{kind}?region={region['name']}")
    }


def watch(client: Any, made: set[Made]) -> None:
    """Note in `made` what this client asks to have made."""
    client.meta.events.register(_EVENT, partial(_note, [made]), unique_id=__name__)


def unwatch(client: Any) -> None:
    client.meta.events.unregister(_EVENT, unique_id=__name__)


@contextmanager
def watching_all(made: set[Made]) -> Iterator[None]:
    """The same, for every client whose session is newer than this module."""
    _listeners.append(made)
    try:
        yield
    finally:
        _listeners.pop()


def _note(listeners: list[set[Made]], params: dict[str, Any], model: Any, **_: Any) -> None:
    if model.name in _MAKERS:
        kind, member = _MAKERS[model.name]
        for made in listeners:
            made.add((kind, str(params.get(member))))


# For good, since an application may keep a client from one test to the next.
botocore.handlers.BUILTIN_HANDLERS.append((_EVENT, partial(_note, _listeners)))
