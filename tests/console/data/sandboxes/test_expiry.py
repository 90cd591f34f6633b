from datetime import timedelta

import pytest
from django.utils import timezone

from console.cluster.catalog.queues import entries as queues
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.sandboxes.models import Sandbox
from console.data.sandboxes import expiry, lifecycle
from console.designer.designs.models import SavedDesign
from storeengine import sandboxes
from storeengine.errors import LimitExceededError
from storeengine.queues.definitions import QueueSettings
from tests.support.accounts import make_user, with_token
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for


def filled(owner, **options):
    made, env = lifecycle.create(owner, "", "http://console", **options)
    with sandboxes.entered(made.pk):
        queues.create("jobs", QueueSettings(), {})
        SavedDesign.objects.create(name="draft", document="{}")
    return made.pk, env["RINGSIDE_TOKEN"]


def holders():
    return [set(model.everywhere.values_list("sandbox", flat=True)) for model in (QueueEntry, SavedDesign)]


@pytest.mark.django_db
def test_only_a_sandbox_without_use_or_renewal_expires(client):
    owner = make_user("operator")
    _, (renewed, _), (used, token) = (filled(owner, idle_s=60) for _ in range(3))
    patient, _ = filled(owner)
    Sandbox.objects.update(used_at=timezone.now() - timedelta(hours=1))
    assert with_token(owner).post(f"/api/v1/sandboxes/{renewed}/renew/").status_code == 200
    assert client.get("/api/v1/transfers/", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert expiry.has_work()
    expiry.expire()
    assert set(Sandbox.objects.values_list("pk", flat=True)) == {renewed, used, patient}
    assert holders() == [{renewed, used, patient}] * 2
    assert not expiry.has_work()


@pytest.mark.django_db
def test_copies_are_bounded_and_keep_their_parent_from_expiring(monkeypatch):
    monkeypatch.setattr(lifecycle, "MAX_COPIES", 1)
    owner = make_user("operator")
    parent, _ = lifecycle.create(owner, "", "http://console", idle_s=60)
    copy, _ = filled(owner, parent=parent)
    with pytest.raises(LimitExceededError):
        filled(owner, parent=parent)
    Sandbox.objects.update(used_at=timezone.now() - timedelta(hours=1))
    assert not expiry.has_work()
    lifecycle.delete(Sandbox.objects.get(pk=copy))
    expiry.expire()
    assert not Sandbox.objects.exists()


@pytest.mark.django_db
def test_what_outlives_its_sandbox_is_cleared():
    leaver = make_user("operator")
    filled(leaver)
    kept, _ = filled(make_user("admin"))
    queues.create("jobs", QueueSettings(), {})
    leaver.delete()
    expiry.clear_gone()
    assert holders() == [{sandboxes.DEFAULT, kept}, {kept}]


def test_the_worker_expires_one_and_an_aws_request_counts_as_use(cluster):
    with sandbox(cluster, idle_s=1) as idle, sandbox(cluster) as busy:
        client, made_at = busy.client(), cluster.rest("GET", f"sandboxes/{busy.id}/")[1]["used_at"]
        wait_for(
            lambda: (
                client.list_tables() and cluster.rest("GET", f"sandboxes/{busy.id}/")[1]["used_at"] != made_at
            )
        )
        wait_for(lambda: cluster.rest("GET", f"sandboxes/{idle.id}/")[0] == 404)
