"""An entry is stored before its change, so a process that dies in the middle leaves it behind."""

import asyncio
from contextlib import suppress

import pytest

from console.access.accounts import users
from console.access.audit import journal
from console.access.audit.commands import recording_command
from console.access.audit.endpoint import witness
from console.access.audit.models import Entry
from console.archive.errors import ArchiveError
from console.common.database import in_control_database
from storeengine.errors import AccessDeniedError, ResourceNotFoundError, UnavailableError
from storeengine.wire.changes import Change
from tests.support.cluster import ringside

JSON = "application/json"


def stored():
    return list(Entry.objects.values_list("action", "target", "outcome"))


def test_a_request_is_stored_before_it_acts(admin_client, monkeypatch):
    seen, create = [], users.create
    monkeypatch.setattr(users, "create", lambda *wanted: seen.extend(stored()) or create(*wanted))
    body = {"username": "ada", "password": "unguessable words", "role": "admin"}
    assert admin_client.post("/api/v1/users/", body, JSON).status_code == 201
    assert seen == [("user.create", "ada", "unknown")]
    assert stored() == [("user.create", "ada", "done")]


def test_a_body_that_is_not_json_is_still_refused(admin_client):
    reply = admin_client.patch("/api/v1/users/admin/", "{", JSON)
    assert (reply.status_code, stored()) == (400, [])
    assert reply.json()["detail"].startswith("The body is not JSON")


@pytest.mark.parametrize(
    ("error", "outcomes"),
    [
        (None, ["done"]),
        (AccessDeniedError, ["denied"]),
        (UnavailableError, ["unknown"]),
        (ResourceNotFoundError, []),
    ],
)
def test_a_call_of_the_endpoint_is_stored_before_it_acts(transactional_db, monkeypatch, error, outcomes):
    monkeypatch.setattr(journal, "WAIT_S", 60)
    seen = []

    async def call():
        async with witness(Change("DeleteTable", {"TableName": "Shop"}, None, "127.0.0.1")):
            seen.extend(await in_control_database(stored))
            if error:
                raise error("Refused.")

    with suppress(error or ()):
        asyncio.run(call())
    assert journal.flush(60)
    assert seen == [("table.delete", "Shop", "unknown")]
    assert stored() == [("table.delete", "Shop", outcome) for outcome in outcomes]


@pytest.mark.parametrize(("error", "outcomes"), [(BrokenPipeError, ["unknown"]), (ArchiveError, [])])
def test_a_command_that_fails_stays_unless_it_changed_nothing(db, error, outcomes):
    with pytest.raises(error), recording_command("cluster.restore", "-", ArchiveError):
        raise error
    assert stored() == [("cluster.restore", "-", outcome) for outcome in outcomes]


def test_a_command_of_django_is_stored_with_its_change(cluster):
    flags = "--noinput", "--username", "made-by-django", "--email", "root@example.com"
    codes = [ringside("createsuperuser", *flags, **cluster.settings).returncode for _ in range(2)]
    entries = cluster.rest("GET", "audit/?via=command&search=made-by-django")[1]["results"]
    cluster.rest("DELETE", "users/made-by-django/")
    assert (codes, [entry["outcome"] for entry in entries]) == ([0, 1], ["done"])
