"""Records what AWS clients do to whole tables, backups and queues."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from console.access.audit import actions, journal
from console.access.audit.details import summarize, text
from console.access.audit.models import Entry, Outcome, Via
from storeengine import regions, sandboxes
from storeengine.errors import AccessDeniedError, RequestError
from storeengine.operations.scaling.names import table_of_target
from storeengine.wire.changes import Change

_PART_OF_TABLE = re.compile("table/([^/]{1,255})/(index|stream)/(.+)")


@asynccontextmanager
async def witness(change: Change) -> AsyncIterator[None]:
    # The cluster's own key, which has no owner, makes scratch tables for runs whose start is recorded.
    if change.key is not None and not change.key.owner:
        yield
        return
    entry = _begun(change)
    await journal.record_from_loop(entry)
    try:
        yield
    except AccessDeniedError:
        entry.outcome = Outcome.DENIED
        journal.record_soon(entry)
        raise
    except RequestError as error:
        if error.status < 500:
            journal.withdraw(entry, wait_s=0)
        raise
    entry.outcome = Outcome.DONE
    journal.record_soon(entry)


def _begun(change: Change) -> Entry:
    request = change.request if isinstance(change.request, dict) else {}
    action, naming = actions.OF_OPERATIONS[change.operation]
    named = request.get(naming)
    entry = Entry(
        sandbox=sandboxes.current(),
        via=Via.ENDPOINT,
        address=change.address,
        action=action,
        target=text(_target(named)) if isinstance(named, str) else "",
        details=summarize(request, without=naming),
        outcome=Outcome.UNKNOWN,
    )
    if isinstance(named, str) and (backup := re.search("table/([^/]+)/backup/", named)):
        entry.details["about"] = text(f"a backup of {backup[1]}")
    if isinstance(named, str) and (part := _PART_OF_TABLE.search(named)):
        entry.details[part[2]] = text(part[3])
    if action == "table.set_scaling":
        entry.details["operation"] = change.operation.rpartition(":")[2]
    if regions.current():
        entry.details["region"] = regions.current()
    if change.key is not None:
        entry.user = change.key.owner
        entry.details["key"] = change.key.id
    return entry


def _target(named: str) -> str:
    if part := _PART_OF_TABLE.search(named):
        return part[1]
    # Any other ARN, and a URL, ends with the name.
    return table_of_target(named) or re.split("[/:]", named.rstrip("/"))[-1]
