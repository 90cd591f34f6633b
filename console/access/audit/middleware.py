"""Records the changes that pages and the REST API make or deny. Views need do nothing."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any

from django.contrib.auth.models import User
from django.db import Error as DatabaseError
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponseBase, RawPostDataException
from rest_framework.exceptions import APIException

from console.access.audit import actions, journal
from console.access.audit.details import MAX_LISTED, summarize, text
from console.access.audit.models import Entry, Outcome, Via
from console.common.changes import allowed
from console.common.client_addresses import client_address
from console.common.rest.parsers import ObjectParser
from console.common.roles import Role, auditing_of
from storeengine import regions, sandboxes
from storeengine.errors import RequestError
from storeengine.wire.needs import needs

_Handler = Callable[[HttpRequest], HttpResponseBase]
_CHANGING = ("POST", "PUT", "PATCH", "DELETE")
_PEEKED_BYTES = 64 << 10
_NAMING = ("access_key_id", "username", "TableName", "id", "name")
_REGIONAL_AREAS = {"table", "item", "queue", "message", "backup", "sequence", "transfer", "search"}
_SANDBOX_AREAS = {*_REGIONAL_AREAS, "design", "key", "token"}
_ITEM_OPERATIONS = {
    "Statement": "ExecuteStatement",
    "Statements": "BatchExecuteStatement",
    "TransactStatements": "ExecuteTransaction",
    "TransactItems": "TransactWriteItems",
}


def record_changes(get_response: _Handler) -> _Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if entry := _settled(request, response):
            journal.record(entry)
        elif announced := _announced(request):
            journal.withdraw(announced)
        return response

    return middleware


@receiver(allowed)
def _record_start(request: HttpRequest, **_: Any) -> None:
    if _announced(request) is None and (entry := _begun(request)):
        _describe(entry, request, _peeked_body(request), {})
        request.announced = entry  # type: ignore[attr-defined]
        journal.record(entry)


def _announced(request: HttpRequest) -> Entry | None:
    return getattr(request, "announced", None)


def _begun(request: HttpRequest) -> Entry | None:
    """An entry of unknown outcome, if such requests are recorded."""
    # Only a request whose sender is known has been asked for a role.
    action, role = _action(request), getattr(request, "role_needed", None)
    if action is None or role is None:
        return None
    if role is Role.VIEWER and action.partition(".")[0] not in actions.PERSONAL_AREAS:
        return None
    has_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
    # What is done to the cluster stays in its audit, whichever sandbox the page shows.
    area = action.partition(".")[0]
    is_inside = area in _SANDBOX_AREAS or (area == "fault" and has_token)
    return Entry(
        sandbox=sandboxes.current() if is_inside else sandboxes.DEFAULT,
        user=request.user.get_username(),
        via=Via.REST if _is_rest(request) and has_token else Via.CONSOLE,
        address=client_address(request),
        action=action,
        details=_region_of(action),
        outcome=Outcome.UNKNOWN,
    )


def _region_of(action: str) -> dict[str, str]:
    is_abroad = regions.current() and action.partition(".")[0] in _REGIONAL_AREAS
    return {"region": regions.current()} if is_abroad else {}


def _settled(request: HttpRequest, response: HttpResponseBase) -> Entry | None:
    if hasattr(request, "changed_nothing"):
        return None
    if _action(request) == "session.sign_in":
        return _sign_in(request, response)
    entry, outcome = _announced(request) or _begun(request), _outcome(response.status_code, _is_rest(request))
    if entry is None or outcome is None:
        return None
    entry.outcome = outcome
    reply = getattr(response, "data", None) if outcome is Outcome.DONE else None
    _describe(entry, request, _body(request), reply if isinstance(reply, Mapping) else {})
    return entry


def _action(request: HttpRequest) -> str | None:
    if request.method not in _CHANGING or request.resolver_match is None:
        return None
    view, method = request.resolver_match.func, request.method.lower()
    if (auditing := auditing_of(view)) is None:
        return actions.OTHER
    handler = getattr(view, "actions", {}).get(method, method)
    return getattr(request, "audited_as", None) or auditing.action_of(handler)


def _outcome(status: int, is_rest: bool) -> Outcome | None:
    """None for an invalid request, which changed nothing. A form that succeeds redirects."""
    if status == 403:
        return Outcome.DENIED
    if status >= 500:
        return Outcome.UNKNOWN
    return Outcome.DONE if (status < 300 if is_rest else status == 302) else None


def _sign_in(request: HttpRequest, response: HttpResponseBase) -> Entry | None:
    entry = Entry(via=Via.CONSOLE, address=client_address(request), action="session.sign_in")
    if response.status_code == 302:
        entry.user = request.user.get_username()
        return entry
    # As the form reads it.
    typed = User.normalize_username(text(request.POST.get("username", "").strip()))
    if response.status_code != 200 or not typed or not request.POST.get("password"):
        return None
    # What names no user may be a password in the wrong field.
    entry.target = typed if User.objects.filter(username=typed).exists() else ""
    entry.outcome = Outcome.DENIED
    return entry


def _body(request: HttpRequest) -> Mapping[str, Any]:
    if not _is_rest(request):
        return {name: request.POST[name] for name in ("name", "section") if name in request.POST}
    if _is_json(request):
        with suppress(APIException):
            return dict(request.rest_request.data.items())  # type: ignore[attr-defined]
    return {}


def _peeked_body(request: HttpRequest) -> Mapping[str, Any]:
    """Parsed apart from the view's, as DRF raises a body's error only once, and then gives an empty one."""
    if not _is_rest(request):
        return _body(request)
    length = request.headers.get("Content-Length", "")
    if _is_json(request) and length.isdecimal() and int(length) <= _PEEKED_BYTES:
        try:
            return ObjectParser().parse(BytesIO(request.body))
        except RawPostDataException:
            # The view has parsed it already.
            return _body(request)
        except APIException:
            pass
    return {}


def _is_rest(request: HttpRequest) -> bool:
    return hasattr(request, "rest_request")


def _is_json(request: HttpRequest) -> bool:
    rest = request.rest_request  # type: ignore[attr-defined]
    # The view's own choice of parser, which also takes a Content-Type such as */*.
    return isinstance(rest.negotiator.select_parser(rest, rest.parsers), ObjectParser)


def _describe(entry: Entry, request: HttpRequest, body: Mapping[str, Any], reply: Mapping[str, Any]) -> None:
    path = request.resolver_match.kwargs if request.resolver_match else {}
    if entry.action.startswith("item."):
        entry.target = text(path.get("name") or _tables_in(body))
        return
    naming = ""
    if path:
        entry.target = text("/".join(map(str, path.values())))
    elif naming := next((name for name in _NAMING if isinstance((reply or body).get(name), str | int)), ""):
        entry.target = text((reply or body)[naming])
    # What was found before the change stands, as the row may be gone by now.
    about = entry.details.get("about") or (_about(request, entry.target) if path or naming in reply else None)
    entry.details = summarize(body, without=naming, was_served=entry.outcome == Outcome.DONE)
    entry.details |= _region_of(entry.action)
    if about:
        entry.details["about"] = text(about)
    if isinstance(made := reply.get("id"), str | int) and str(made) != entry.target:
        entry.details["id"] = made
    if entry.action == actions.OTHER:
        entry.target = text(request.path)


def _about(request: HttpRequest, target: str) -> object:
    """The row that an id names."""
    if known := getattr(request, "audited_row", None):
        return known
    auditing = auditing_of(request.resolver_match.func) if request.resolver_match else None
    if auditing and auditing.model:
        with suppress(DatabaseError):
            return auditing.model._default_manager.filter(**{auditing.id_field: target}).first()
    return None


def _tables_in(body: Mapping[str, Any]) -> str:
    tables: set[str] = set()
    for member, operation in _ITEM_OPERATIONS.items():
        if member in body:
            with suppress(RequestError):
                tables.update(need.table for need in needs(operation, dict(body)))
    return ", ".join(sorted(tables)[:MAX_LISTED])
