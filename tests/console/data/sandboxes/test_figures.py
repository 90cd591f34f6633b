import json

import pytest
from websockets.sync.client import connect

from console.access.audit import tasks as audit_tasks
from console.access.audit.models import Entry
from console.archive import records
from console.cluster import events, tasks
from console.cluster.models import Event
from console.data.sandboxes import lifecycle
from console.designer.designs.models import SavedDesign
from storeengine import sandboxes
from tests.support.accounts import make_user
from tests.support.cluster import ringside
from tests.support.dynamodb import key
from tests.support.sandboxes import sandbox
from tests.support.tables import rest_table
from tests.support.waiting import wait_for


def live(inside, query=""):
    url = f"{inside.url.replace('http', 'ws', 1)}/ws/cluster/?sections=events,faults{query}"
    headers = {"Authorization": f"Bearer {inside.env['RINGSIDE_TOKEN']}"}
    with connect(url, additional_headers=headers, proxy=None, open_timeout=60) as socket:
        seen = {}
        while not {"events", "faults"} <= seen.keys():
            seen |= json.loads(socket.recv(60))
    return json.dumps(seen)


def test_figures_are_the_current_sandboxs(cluster):
    with (
        sandbox(cluster) as one,
        sandbox(cluster) as other,
        rest_table(one, "Users", pk="S"),
        rest_table(other, "Users", pk="S"),
        rest_table(one, "Private", pk="S"),
    ):
        one.client().put_item(TableName="Users", Item=key("a"))
        assert one.rest("POST", "faults/", {"kind": "error", "table": "Private", "seconds": 600})[0] == 201
        wait_for(lambda: {count["table"] for count in one.rest("GET", "flows/")[1]["counts"]} == {"Users"})
        assert other.rest("GET", "flows/")[1]["counts"] == []
        wait_for(lambda: any(one.rest("GET", "metrics/")[1]["requests"]))
        with sandbox(cluster) as unused:
            assert not any(unused.rest("GET", "metrics/")[1]["requests"])

        seen = [json.dumps(each.rest("GET", "events/")) for each in (one, other, cluster)]
        assert ["Private" in text for text in seen] == [True, False, False]
        seen = [
            live(one),
            live(cluster, f"&sandbox={one.id}"),
            live(other, f"&sandbox={one.id}"),
            live(cluster),
        ]
        assert ["Private" in text for text in seen] == [True, True, False, False]
        seen = [cluster.rest("GET", f"audit/?search=Private{more}")[1] for more in (f"&sandbox={one.id}", "")]
        assert [bool(page["results"]) for page in seen] == [True, False]


@pytest.mark.django_db
def test_sandboxes_push_out_nothing_of_the_clusters(monkeypatch):
    monkeypatch.setattr(tasks, "HISTORY_ROWS", 2)
    monkeypatch.setattr(audit_tasks, "KEPT_ENTRIES", 2)
    events.record("ring", "A node joined.")
    for number in range(6):
        events.record("table", "A table was created.", sandbox=number)
        Entry.objects.create(action="table.create", sandbox=number)
    tasks.prune_history()
    audit_tasks.prune_audit()
    assert set(Event.objects.values_list("sandbox", flat=True)) == {None, 0, 4, 5}
    assert set(Entry.objects.values_list("sandbox", flat=True)) == {0, 4, 5}


@pytest.mark.django_db
def test_an_archive_has_no_record_of_a_sandbox():
    made, _ = lifecycle.create(make_user("admin"), "", "http://console")
    with sandboxes.entered(made.pk):
        SavedDesign.objects.create(name="draft", document="{}")
    Entry.objects.create(action="table.create", sandbox=made.pk)
    assert [part.model for part in records.contents()] == ["auth.user"]


def test_ringside_backup_says_that_it_leaves_sandboxes_out(cluster, tmp_path):
    with sandbox(cluster) as inside, rest_table(inside, "Private", pk="S") as table:
        table.put(key("a"))
        done = ringside("backup", tmp_path / "archive", **cluster.settings)
    assert done.returncode == 0, done.stderr
    assert "An archive holds only the default sandbox." in done.stdout + done.stderr
