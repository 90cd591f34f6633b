import json
import re
from uuid import uuid4

import pytest

from console.cluster.models import Event, Node, Range, RingChange


@pytest.fixture(autouse=True)
def topology(db):
    Node.objects.create(name="n1", zone="a", url="postgresql://ringside:hush@/n1", incarnation=uuid4())
    Range.objects.create(id=3, members=["n1"])


def embedded(response):
    return json.loads(re.search(r'<script id="live-state"[^>]*>(.*?)</script>', response.text)[1])


@pytest.mark.parametrize("path", ["/", "/nodes/", "/nodes/n1/", "/ranges/", "/ranges/3/"])
def test_pages_open_before_the_first_report_and_hide_node_urls(admin_client, path):
    response = admin_client.get(path)
    assert embedded(response)["state"]["health"] is None
    assert "hush" not in response.text


@pytest.mark.parametrize("path", ["/nodes/n9/", "/nodes/%00/", "/ranges/4/", f"/ranges/{10**30}/"])
def test_what_does_not_exist_is_not_found(admin_client, path):
    assert admin_client.get(path).status_code == 404


@pytest.mark.parametrize("path", ["/nodes/n1/", "/ranges/3/"])
def test_a_detail_page_has_only_its_own_events(admin_client, path):
    Event.objects.create(kind="failover", message="</script> mine", nodes=["n1"], ranges=[3])
    Event.objects.create(kind="failover", message="other", nodes=["n10"], ranges=[30])
    events = embedded(admin_client.get(path))["state"]["events"]
    assert [event["message"] for event in events] == ["</script> mine"]


def test_the_window_comes_from_the_url(admin_client):
    metrics = embedded(admin_client.get("/?window=900"))["state"]["metrics"]
    assert len(metrics["at"]) * metrics["step_s"] == 900


def test_an_unknown_window_leads_to_the_default(admin_client):
    assert admin_client.get("/?window=7").url == "/"


def test_a_node_that_has_left_keeps_a_page_with_its_events(admin_client):
    RingChange.objects.create(kind="remove", node="n2", moves=[], old_weight=1)
    Event.objects.create(kind="ring", message="Removing n2 is done.", nodes=["n2"])
    response = admin_client.get("/nodes/n2/")
    assert "has left the ring" in response.text
    assert [event["message"] for event in embedded(response)["state"]["events"]] == ["Removing n2 is done."]
