"""Records what AWS clients do to whole tables, backups and queues."""

from console.accounts.keyring import OWN_KEY_ID
from console.audit import actions, journal
from console.audit.details import summarize, text
from console.audit.models import Entry, Outcome, Via
from storeengine.errors import AccessDeniedError
from storeengine.wire.changes import Change


def witness(change: Change) -> None:
    # The cluster's own key makes scratch tables for runs whose start is recorded.
    if change.key is not None and change.key.id == OWN_KEY_ID:
        return
    if (outcome := _outcome(change)) is None:
        return
    request = change.request if isinstance(change.request, dict) else {}
    action, naming = actions.OF_OPERATIONS[change.operation]
    named = request.get(naming)
    entry = Entry(
        via=Via.ENDPOINT,
        address=change.address,
        action=action,
        # An ARN or a URL ends with the name.
        target=text(named.rstrip("/").rpartition("/")[2]) if isinstance(named, str) else "",
        details=summarize(request, without=naming),
        outcome=outcome,
    )
    if change.key is not None:
        entry.user = change.key.owner
        entry.details["key"] = change.key.id
    journal.record_soon(entry)


def _outcome(change: Change) -> Outcome | None:
    if change.error is None:
        return Outcome.DONE
    if isinstance(change.error, AccessDeniedError):
        return Outcome.DENIED
    return Outcome.UNKNOWN if change.error.status >= 500 else None
