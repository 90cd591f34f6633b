import io
import threading
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.urls import get_resolver
from django.utils import timezone

from console.access.accounts import tokens, users
from console.access.accounts.api import UsersEndpoint
from console.access.audit import actions, journal, tasks
from console.access.audit.models import Entry
from console.common.roles import Role, auditing_of, role_needed
from storeengine.wire import changes

PASSWORD = "unguessable words"
JSON = "application/json"


def recorded(*fields):
    return list(Entry.objects.order_by("id").values_list(*fields or ("user", "action", "target", "outcome")))


@pytest.fixture
def viewer(db, client):
    client.force_login(users.create("vic", PASSWORD, Role.VIEWER))
    return client


def changing_routes(patterns):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from changing_routes(pattern.url_patterns)
        elif hasattr(view := pattern.callback, "actions"):
            for method, name in view.actions.items():
                if method not in ("get", "head"):
                    yield view, name, role_needed(view, method.upper(), name)
        elif hasattr(getattr(view, "view_class", None), "post"):
            yield view, "post", role_needed(view, "POST")


def test_every_change_has_a_name():
    routes = list(changing_routes(get_resolver().url_patterns))
    assert [view for view, _, role in routes if role is not Role.VIEWER and not auditing_of(view)] == []
    # A misspelt keyword would silently rename an action.
    for view, _, _ in routes:
        handlers = getattr(view, "cls", None) or view.view_class
        assert all(hasattr(handlers, name) for name in getattr(auditing_of(view), "verbs", ())), handlers
    assert set(actions.OF_OPERATIONS) == changes.OPERATIONS


def test_a_change_is_recorded_with_the_names_of_its_secrets(client, admin_user):
    bearer = {"Authorization": f"Bearer {tokens.issue(admin_user, 'script')[1]}"}
    client.post(
        "/api/v1/users/", {"username": "ada", "password": PASSWORD, "role": "admin"}, JSON, headers=bearer
    )
    client.force_login(admin_user)
    client.delete("/api/v1/users/admin/")
    assert recorded("user", "via", "address", "action", "target", "details") == [
        ("admin", "rest", "127.0.0.1", "user.create", "ada", {"role": "admin", "also": ["password"]}),
        ("admin", "console", "127.0.0.1", "user.delete", "admin", {}),
    ]


def test_enabling_says_what_was_enabled_and_keeps_no_secret_that_is_sent_for_an_id(admin_client, viewer):
    token, secret = tokens.issue(users.create("ada", PASSWORD, Role.VIEWER), "ci")
    admin_client.post("/api/v1/enable/", {"users": ["ada"], "tokens": [token.pk]}, JSON)
    viewer.post("/api/v1/enable/", {"tokens": [secret]}, JSON)
    assert recorded("details") == [({"users": ["ada"], "tokens": [token.pk]},), ({"also": ["tokens"]},)]


def test_reads_invalid_requests_and_strangers_leave_nothing(client, admin_client):
    assert admin_client.get("/api/v1/users/").status_code == 200
    assert admin_client.post("/api/v1/schedules/preview/", {"every_s": 60}, JSON).status_code == 200
    assert admin_client.post("/api/v1/users/", {}, JSON).status_code == 400
    assert admin_client.post("/tables/~new/", {}).status_code == 200
    assert client.post("/api/v1/faults/", {}, JSON).status_code == 401
    assert client.post("/tables/~new/", {}).status_code == 302
    assert recorded() == []


def test_denials_are_recorded(viewer):
    viewer.post("/api/v1/faults/", {"kind": "crash", "node": "n1"}, JSON)
    viewer.post("/tables/Shop/delete/")
    viewer.post("/api/v1/statements/execute/", {"Statement": "DELETE FROM Shop WHERE pk = 'private'"}, JSON)
    assert recorded("user", "action", "target", "details", "outcome") == [
        ("vic", "fault.start", "", {"kind": "crash", "node": "n1"}, "denied"),
        ("vic", "table.delete", "Shop", {}, "denied"),
        ("vic", "item.partiql", "Shop", {}, "denied"),
    ]


@pytest.mark.parametrize(
    "body", ["[", "[]", {"kind": "\0" * 9999, "\0": 1, "nodes": [{}], "name": ["\0"] * 999, "seconds": 1e308}]
)
def test_any_body_makes_a_small_entry(viewer, body):
    assert viewer.post("/api/v1/faults/", body, JSON).status_code == 403
    assert len(str(Entry.objects.get().details)) < 1000


def test_a_view_without_a_name_is_recorded_too(admin_client, monkeypatch):
    monkeypatch.delattr(UsersEndpoint, "auditing")
    admin_client.patch("/api/v1/users/admin/", {"role": "admin"}, JSON)
    assert recorded() == [("admin", "other.change", "/api/v1/users/admin/", "done")]


def test_sign_ins_never_keep_what_names_no_user(client, db):
    users.create("ada", PASSWORD, Role.VIEWER)
    for username, password in ((PASSWORD, "ada"), ("ada", "wrong"), ("ada", PASSWORD)):
        client.post("/sign-in/", {"username": username, "password": password})
    assert recorded() == [
        ("", "session.sign_in", "", "denied"),
        ("", "session.sign_in", "ada", "denied"),
        ("ada", "session.sign_in", "", "done"),
    ]


@pytest.mark.parametrize("content_type", ["Application/JSON", "application/*", "*/*"])
def test_every_body_that_is_served_is_described(admin_client, content_type):
    body = '{"role": "admin"}'
    assert admin_client.generic("PATCH", "/api/v1/users/admin/", body, content_type).status_code == 200
    assert recorded("details") == [({"role": "admin"},)]


def test_a_change_that_an_outage_cuts_short_is_described(admin_client, monkeypatch):
    def fail(*_):
        raise OperationalError

    monkeypatch.setattr(users, "create", fail)
    body = {"username": "ada", "password": PASSWORD, "role": "admin"}
    assert admin_client.post("/api/v1/users/", body, JSON).status_code == 503
    assert recorded("target", "details", "outcome") == [
        ("ada", {"role": "admin", "also": ["password"]}, "unknown")
    ]


@pytest.mark.parametrize("typed", ["ada ", "\N{FULLWIDTH LATIN SMALL LETTER A}da"])
def test_a_wrong_password_names_the_user_whose_password_was_checked(client, db, typed):
    users.create("ada", PASSWORD, Role.VIEWER)
    client.post("/sign-in/", {"username": typed, "password": "wrong"})
    assert recorded() == [("", "session.sign_in", "ada", "denied")]


def test_a_command_is_recorded(db):
    call_command("resetadmin", "ada", stdout=io.StringIO())
    assert recorded("via", "action", "target") == [("command", "user.reset_admin", "ada")]


def test_an_entry_waits_out_an_outage(transactional_db, monkeypatch):
    failed = threading.Event()

    def fail():
        failed.set()
        raise OperationalError

    with monkeypatch.context() as outage:
        outage.setattr(journal, "drop_dead_connection", fail)
        journal.record(Entry(action="fault.start"), wait_s=0)
        assert failed.wait(30)
        assert recorded() == []
    assert journal.flush(30)
    assert recorded("action") == [("fault.start",)]


def test_a_flood_pushes_out_only_its_own_kind(db, monkeypatch):
    monkeypatch.setattr(tasks, "KEPT_ENTRIES", 2)
    Entry.objects.create(action="user.create", at=timezone.now() - timedelta(days=366))
    Entry.objects.create(action="fault.start", target="kept")
    for number in "123":
        Entry.objects.create(action=f"item.put{number}", target=number)
        Entry.objects.create(action="fault.start", target=number, outcome="denied")
    tasks.prune_audit()
    assert [target for (target,) in recorded("target")] == ["kept", "2", "2", "3", "3"]


def test_the_inspectors_delete_is_not_called_a_write(viewer):
    for operation in ("put", "delete"):
        viewer.post("/api/v1/tables/Shop/trace/", {"operation": operation}, JSON)
    assert recorded("action", "target") == [("item.trace_write", "Shop"), ("item.trace_delete", "Shop")]
