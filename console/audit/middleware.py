"""Records the changes that pages and the REST API make or deny. Views need do nothing."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from rest_framework.exceptions import APIException

from console.accounts.addresses import client_address
from console.accounts.roles import Role
from console.audit import actions, journal
from console.audit.details import MAX_LISTED, summarize, text
from console.audit.models import Entry, Outcome, Via
from console.rest.parsers import ObjectParser
from storeengine.errors import RequestError
from storeengine.wire.needs import needs

_Handler = Callable[[HttpRequest], HttpResponseBase]
_CHANGING = ("POST", "PUT", "PATCH", "DELETE")
_NAMING = ("access_key_id", "username", "TableName", "id", "name")
_ITEM_OPERATIONS = {
    "Statement": "ExecuteStatement",
    "Statements": "BatchExecuteStatement",
    "TransactStatements": "ExecuteTransaction",
    "TransactItems": "TransactWriteItems",
}


def record_changes(get_response: _Handler) -> _Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if request.method in _CHANGING and (entry := _entry_for(request, response)):
            entry.address = client_address(request)
            journal.record(entry)
        return response

    return middleware


def changed_nothing(request: HttpRequest) -> None:
    """For a form that redirects although it failed."""
    request.changed_nothing = True  # type: ignore[attr-defined]


def _entry_for(request: HttpRequest, response: HttpResponseBase) -> Entry | None:
    if request.resolver_match is None or hasattr(request, "changed_nothing"):
        return None
    view, method = _view_and_method(request.resolver_match.func, str(request.method).lower())
    action = actions.OF_VIEWS.get(view, {}).get(method, actions.OTHER)
    if action == "session.sign_in":
        return _sign_in(request, response)
    # Only a request whose sender is known has been asked for a role.
    role = getattr(request, "role_needed", None)
    if role is None or method in actions.UNRECORDED.get(view, ()):
        return None
    if role is Role.VIEWER and action.partition(".")[0] not in actions.PERSONAL_AREAS:
        return None
    is_rest = hasattr(request.resolver_match.func, "actions")
    if (outcome := _outcome(response.status_code, is_rest)) is None:
        return None
    has_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
    via = Via.REST if is_rest and has_token else Via.CONSOLE
    entry = Entry(user=request.user.get_username(), via=via, action=action, outcome=outcome)
    body = _json_body(request) if is_rest else _form_body(request)
    reply = getattr(response, "data", None) if outcome is Outcome.DONE else None
    _describe(entry, request.resolver_match.kwargs, body, reply if isinstance(reply, Mapping) else {})
    if action == actions.OTHER:
        entry.target = text(request.path)
    return entry


def _view_and_method(view: Any, http_method: str) -> tuple[str, str]:
    if hasattr(view, "actions"):
        return view.cls.__name__, view.actions.get(http_method, "")
    return getattr(view, "view_class", view).__name__, http_method


def _outcome(status: int, is_rest: bool) -> Outcome | None:
    """None for an invalid request, which changed nothing. A form that succeeds redirects."""
    if status == 403:
        return Outcome.DENIED
    if status >= 500:
        return Outcome.UNKNOWN
    return Outcome.DONE if (status < 300 if is_rest else status == 302) else None


def _sign_in(request: HttpRequest, response: HttpResponseBase) -> Entry | None:
    entry = Entry(via=Via.CONSOLE, action="session.sign_in")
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


def _json_body(request: HttpRequest) -> Mapping[str, Any]:
    rest = request.rest_request  # type: ignore[attr-defined]
    # The view's own choice of parser, which also takes a Content-Type such as */*.
    if isinstance(rest.negotiator.select_parser(rest, rest.parsers), ObjectParser):
        with suppress(APIException):
            return dict(rest.data.items())
    return {}


def _form_body(request: HttpRequest) -> Mapping[str, Any]:
    return {name: request.POST[name] for name in ("name", "section") if name in request.POST}


def _describe(
    entry: Entry, path: Mapping[str, Any], body: Mapping[str, Any], reply: Mapping[str, Any]
) -> None:
    if entry.action.startswith("item."):
        entry.target = text(path.get("name") or _tables_in(body))
        return
    naming = ""
    if path:
        entry.target = text("/".join(map(str, path.values())))
    elif naming := next((name for name in _NAMING if isinstance((reply or body).get(name), str | int)), ""):
        entry.target = text((reply or body)[naming])
    entry.details = summarize(body, without=naming)
    if isinstance(made := reply.get("id"), str | int) and str(made) != entry.target:
        entry.details["id"] = made


def _tables_in(body: Mapping[str, Any]) -> str:
    tables: set[str] = set()
    for member, operation in _ITEM_OPERATIONS.items():
        if member in body:
            with suppress(RequestError):
                tables.update(need.table for need in needs(operation, dict(body)))
    return ", ".join(sorted(tables)[:MAX_LISTED])
