"""Changes as the control database records them. The test stands in for the engine loop's moves."""

from uuid import uuid4

import pytest
from django.utils import timezone

from console.cluster.catalog.tables import entries
from console.cluster.control.ring_records import load_ring
from console.cluster.models import Fault, Node, Range, RingChange
from console.cluster.nodes import servers
from console.cluster.nodes.bootstrap import NodeServer, register_nodes
from console.cluster.ring import changes, leadership, progress, proposals, wipes
from console.cluster.ring.layout import Layout
from console.cluster.ring.proposals import Proposal
from console.cluster.upkeep import ring_duty
from storeengine.nodes.calls import Promise
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary
from storeengine.ring.placement import place
from storeengine.ring.plans import RingError
from tests.simulation.quorum_world import make_table
from tests.storeengine.ring.test_ring import ring
from tests.support.nodes import DirectNode


@pytest.fixture(autouse=True)
def four_nodes(db, monkeypatch):
    monkeypatch.setattr("console.common.jobs.celery.send", lambda *_: True)
    for node in ring(4):
        Node.objects.create(name=node.name, zone=node.zone, url="", incarnation=uuid4(), managed=True)
    Range.objects.bulk_create(Range(id=n, members=list(names)) for n, names in enumerate(place(ring(4), 32)))


def arrive():
    for one in Range.objects.exclude(target=[]):
        Range.objects.filter(id=one.id).update(members=one.target, target=[])


def test_a_removal_does_what_its_preview_said_and_waits_until_the_node_is_empty():
    planned = proposals.plan(Layout.read(), Proposal("remove", "n1"))
    foreseen = [proposals.describe_move(move, "remove", "n1") for move in planned.moves]
    assert not Range.objects.exclude(target=[]).exists()
    change = changes.start(Proposal("remove", "n1"))
    assert progress.describe(change)["moves"] == [move | {"step": "waiting"} for move in foreseen]
    ring_duty._end(change.id, {"n1": True}, {})
    arrive()
    ring_duty._end(change.id, {}, {})
    assert Node.objects.get(name="n1").membership == "leaving"
    ring_duty._end(change.id, {"n1": True}, {})
    assert (progress.departed(), progress.under_way()) == ({"n1"}, [])
    assert register_nodes([NodeServer("n1", "a", "")]) == ["n1"]


def removal_of_a_node_that_is_down(w, silent=()):
    entries.create(make_table(w=w).definition)
    change = changes.start(Proposal("remove", "n1"))
    arrive()
    ring_duty._end(change.id, {"n1": False}, dict.fromkeys(["n1", *silent], 10))
    return RingChange.objects.get(id=change.id)


@pytest.mark.parametrize(("w", "silent", "stays"), [(1, [], True), (2, [], False), (2, ["n2"], True)])
def test_a_leaving_node_that_is_down_stays_if_it_may_hold_a_last_copy(w, silent, stays):
    shown = progress.describe(removal_of_a_node_that_is_down(w, silent))
    assert Node.objects.filter(name="n1").exists() == shown["can_force"] == stays
    assert ("last copy of data in table carts" in str(shown["waiting"])) == stays


def test_only_a_removal_that_waits_for_a_last_copy_can_be_forced():
    change = removal_of_a_node_that_is_down(w=1)
    ring_duty._end(change.id, {}, {})
    with pytest.raises(RingError, match="cannot be forced"):
        changes.force(change.id)
    ring_duty._end(change.id, {"n1": False}, {"n1": 10})
    changes.force(change.id)
    ring_duty._end(change.id, {"n1": False}, {"n1": 10})
    assert progress.departed() == {"n1"}


@pytest.mark.parametrize("kind", ["add", "remove", "reweigh"])
def test_cancelling_restores_the_ring(postgres, kind):
    before = Layout.read()
    name, url = ("n5", postgres.create_database()) if kind == "add" else ("n1", "")
    change = changes.start(Proposal(kind, name, "b", 3, url))
    arrive()
    assert Layout.read().placement != before.placement
    changes.cancel(change.id)
    with pytest.raises(RingError, match="is cancelling"):
        changes.cancel(change.id)
    arrive()
    ring_duty._end(change.id, {f"n5#{change.id}": True}, {})
    after = Layout.read()
    assert (after.placement, after.staying, list(after.nodes)) == (
        before.placement,
        before.staying,
        list(before.nodes),
    )
    assert RingChange.objects.get().state == "cancelled"


def test_a_new_disk_is_a_new_member_under_the_old_name(postgres):
    Node.objects.filter(name="n2").update(url=postgres.create_database())
    change = changes.start(Proposal("replace", "n2"))
    addresses, routes = load_ring()
    assert [address.name for address in addresses] == ["n1", f"n2#{change.id}", "n3", "n4"]
    assert all("n2" in route.members and f"n2#{change.id}" in route.target for route in routes)
    with pytest.raises(RingError, match="still has its disk"):
        changes.start(Proposal("replace", "n2"))
    with pytest.raises(RingError, match="no majority"):
        changes.check_disk_loss("n3")


@pytest.mark.parametrize("risk", ["table carts", "range 0"])
def test_only_force_gives_up_a_server_of_ones_own_with_a_last_copy(postgres, monkeypatch, risk):
    Node.objects.filter(name="n2").update(managed=False, url=postgres.create_database())
    held = {"n1": {}, "n2": {Shelf(1, 0): ShelfSummary(1, 1, 0, 10, 7)}, "n3": {}, "n4": {}}
    if risk == "range 0":
        Fault.objects.create(kind="wipe", node="n3", ends_at=timezone.now())
        del held["n3"]
    monkeypatch.setattr(wipes.runtime, "run", lambda _: ({1: make_table(w=1)}, held))
    node, url = Node.objects.get(name="n2"), postgres.create_database()
    with pytest.raises(RingError, match=f"last copy of data in {risk}"):
        servers.replace_disk(node, url=url, started_by="")
    assert not RingChange.objects.exists()
    servers.replace_disk(node, url=url, force=True, started_by="")
    assert Node.objects.get(name="n2").url == url


def test_a_database_that_has_served_elsewhere_is_refused(postgres):
    stranger = DirectNode(postgres.create_database())
    with stranger.connection:
        stranger.call(Promise(0, 1))
    with pytest.raises(RingError, match="earlier node"):
        changes.start(Proposal("add", "n5", "a", url=stranger.url))


@pytest.mark.parametrize(
    ("proposal", "reason"),
    [
        (Proposal("add", "n1", "a"), "already a node"),
        (Proposal("add", "n1#2", "a"), "node's name"),
        (Proposal("add", "n5", ""), "zone's name"),
        (Proposal("add", "n5", "a"), "needs the URL"),
        (Proposal("add", "n5", "a", url="not a url"), "not valid"),
        (Proposal("reweigh", "n1", weight=0), "from 1 to"),
        (Proposal("remove", "n2"), "too few zones"),
        (Proposal("remove", "n9"), "no node named"),
    ],
)
def test_a_refusal_gives_its_reason_and_changes_nothing(proposal, reason):
    before = load_ring()
    with pytest.raises(RingError, match=reason):
        changes.start(proposal)
    assert load_ring() == before
    assert not RingChange.objects.exists()


def test_wishes_about_leaders_reach_the_routes():
    leadership.set_resting("n2", resting=True)
    leadership.set_resting("n3", resting=True)
    assert {route.candidates[0] for route in load_ring()[1]} == {"n1", "n4"}
    with pytest.raises(RingError, match="no other replica"):
        leadership.set_resting("n1", resting=True)
    with pytest.raises(RingError, match="is resting"):
        leadership.hand_over(0, "n2")
    leadership.set_resting("n2", resting=False)
    leadership.hand_over(0, "n2")
    assert load_ring()[1][0].pinned == "n2"
    leadership.release(0)
    assert load_ring()[1][0].pinned == ""
