"""An entry whose target is an id says what the thing was, also once it is gone."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.apps import apps
from django.utils import timezone

from console.access.accounts import users
from console.access.audit import endpoint
from console.access.audit.models import Entry
from console.common.roles import Role
from storeengine.wire.changes import Change

JSON = "application/json"
NOW = timezone.now()
LABEL = "01700000000000-0a1b2c3d"
BACKUP = {"name": "nightly", "table_name": "Shop", "table_uuid": uuid4(), "label": LABEL}


def row(model, **fields):
    (kind,) = (one for one in apps.get_models() if one.__name__ == model)
    return kind.objects.create(id=7, **fields)


def told():
    return [(entry.action, entry.details.get("about")) for entry in Entry.objects.order_by("id")]


@pytest.mark.parametrize(
    ("path", "model", "fields", "named"),
    [
        ("faults/7", "Fault", {"kind": "crash", "node": "n2", "ends_at": NOW + timedelta(1)}, "n2"),
        ("runs/7", "Run", {"drill": "split-brain", "seed": 1, "report": {}}, "split-brain"),
        ("schedules/7", "Schedule", {"drill": "split-brain", "every_s": 90}, "split-brain every 90 s"),
        ("designs/7", "SavedDesign", {"name": "Web shop"}, "Web shop"),
        ("moves/7", "RingChange", {"kind": "remove", "node": "n4"}, "remove n4"),
        ("transfers/7", "Transfer", {"kind": "export", "table": "Shop"}, "export 7 of Shop"),
        (f"backups/{LABEL}", "BackupEntry", BACKUP | {"created_at": NOW, "table_created_at": NOW}, "nightly"),
        ("experiment-runs/7/stop", "ExperimentRun", {"experiment": "carts", "settings": {}}, "carts"),
    ],
)
def test_an_id_is_explained(db, client, path, model, fields, named):
    row(model, **fields)
    client.force_login(users.create("vic", "unguessable words", Role.VIEWER))
    assert (
        client.generic("POST" if path.endswith("stop") else "DELETE", f"/api/v1/{path}/").status_code == 403
    )
    assert named in Entry.objects.get().details["about"]


@pytest.mark.parametrize(("kind", "id_member"), [("token", "id"), ("key", "access_key_id")])
def test_what_is_made_and_deleted_is_still_explained(admin_client, kind, id_member):
    made = admin_client.post(f"/api/v1/{kind}s/", {"name": "deploys"}, JSON).json()[id_member]
    assert admin_client.delete(f"/api/v1/{kind}s/{made}/").status_code == 204
    about = f"deploys, a {kind} of admin"
    assert told() == [(f"{kind}.create", about), (f"{kind}.revoke", about)]
    assert admin_client.get("/audit/").content.decode().count(f"{made}: {about}") == 2


def test_a_name_that_looks_like_an_id_is_not_taken_for_one(admin_user, client):
    row("Token", user=admin_user, name="other")
    client.force_login(users.create("vic", "unguessable words", Role.VIEWER))
    assert client.post("/api/v1/tokens/", {"name": "7", "user": "admin"}, JSON).status_code == 403
    assert told() == [("token.create", None)]


def test_a_backup_that_an_aws_client_deletes_names_its_table():
    request = {"BackupArn": f"arn:aws:dynamodb:us-east-1:000000000000:table/Shop/backup/{LABEL}"}
    entry = endpoint._begun(Change(operation="DeleteBackup", request=request, key=None, address=""))
    assert (entry.target, entry.details) == (LABEL, {"about": "a backup of Shop"})
