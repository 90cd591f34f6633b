import psutil
import pytest

from tests.support.cluster import ringside
from tests.support.faults import in_force, set_fault, states
from tests.support.tables import rest_table
from tests.support.waiting import wait_for


def test_a_healthy_cluster_counts_nothing(cluster):
    cluster.wait_healthy()
    _, health = cluster.rest("GET", "cluster/")
    assert [health[count] for count in ("unavailable", "under_replicated", "hints")] == [0, 0, 0]


def test_nodes_name_their_postmasters(cluster):
    nodes = cluster.rest("GET", "nodes/")[1]["results"]
    assert [node["name"] for node in nodes] == ["n1", "n2", "n3", "n4", "n5", "n6"]
    assert sum(node["leads"] for node in nodes) == 32
    assert {psutil.Process(node["pid"]).name() for node in nodes} == {"postgres"}
    assert cluster.rest("GET", "nodes/n2/")[1]["pid"] == nodes[1]["pid"]


def test_next_leads_through_a_list(cluster):
    path, seen = "ranges/?page_size=12", []
    while path:
        _, page = cluster.rest("GET", path.removeprefix(cluster.url))
        seen.append([one["id"] for one in page["results"]])
        path = page["next"]
    assert seen == [list(range(12)), list(range(12, 24)), list(range(24, 32))]


def test_events_can_be_filtered(cluster):
    with rest_table(cluster, id="S") as table:
        events = cluster.rest("GET", "events/?kind=table")[1]["results"]
        assert {event["kind"] for event in events} == {"table"}
        assert any(table.name in event["message"] for event in events)
    assert cluster.rest("GET", "events/?node=n99")[1]["results"] == []
    assert cluster.rest("GET", "events/?range=99")[1]["results"] == []


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("nodes/n9/", 404),
        ("nodes/%00/", 404),
        ("nodes/?page=0", 404),
        ("events/?page=" + "9" * 30, 404),
        ("events/?node=%00", 400),
        ("events/?range=" + "9" * 30, 400),
        ("metrics/?window_s=1", 400),
        ("metrics/?since=nan", 400),
        ("faults/" + "9" * 30 + "/", 404),
        ("faults/999999/", 404),
        ("tables/%00ab/", 404),
    ],
)
def test_a_bad_address_is_refused(cluster, path, status):
    assert cluster.rest("GET", path)[0] == status


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "member"),
    [
        ("POST", "nodes/", {}, 400, "zone"),
        ("POST", "nodes/", {"zone": "a/b"}, 400, "zone"),
        ("POST", "nodes/", {"zone": "a", "weight": 0}, 400, "weight"),
        ("POST", "nodes/", {"zone": "a", "name": "n7"}, 400, "name"),
        ("POST", "nodes/", {"zone": "a", "url": "somewhere"}, 400, "url"),
        ("DELETE", "nodes/n99/", None, 404, "detail"),
        ("PATCH", "nodes/n1/", {"weight": 1.5}, 400, "weight"),
        ("PATCH", "nodes/n1/", {"weight": 1}, 409, "detail"),
        ("POST", "nodes/n99/replace/", {}, 404, "detail"),
        ("POST", "nodes/n99/handover/", None, 404, "detail"),
        ("POST", "ranges/99/handover/", {}, 404, "detail"),
        ("POST", "moves/preview/", {"kind": "shuffle"}, 400, "kind"),
        ("POST", "moves/preview/", {"kind": "reweigh", "node": "n1"}, 400, "weight"),
        ("POST", "moves/preview/", {"kind": "add", "zone": "a", "node": "n1"}, 400, "node"),
        ("DELETE", "moves/999999/", None, 404, "detail"),
    ],
)
def test_a_bad_change_to_the_ring_is_refused(cluster, method, path, body, status, member):
    answer = cluster.rest(method, path, body)
    assert (answer[0], member in answer[1]) == (status, True), answer
    assert cluster.rest("GET", "moves/")[1]["results"] == []


def test_a_preview_moves_only_what_it_must_and_changes_nothing(cluster):
    def preview(kind):
        return cluster.rest("POST", "moves/preview/", {"kind": kind, "node": "n1"})[1]

    removal = preview("remove")
    copies = [(move["departing"], move["arriving"]) for move in removal["moves"] if move["arriving"]]
    assert copies == [(["n1"], ["n4"])] * 16
    assert preview("wipe")["copies"] == 16
    handover = preview("handover")
    assert (handover["copies"], handover["nodes"][0]["leads_after"]) == (0, 0)
    assert cluster.rest("GET", "moves/")[1]["results"] == []


@pytest.mark.parametrize("body", [{}, {"running": "perhaps"}, {"running": True}])
def test_demo_traffic_needs_a_boolean_and_a_demo(cluster, body):
    status, reply = cluster.rest("PUT", "demo/", body)
    assert (status, list(reply)) == (400, ["running"])


@pytest.fixture(scope="module")
def own_cluster(start_cluster):
    return start_cluster("--no-demo")


@pytest.fixture
def breakable(own_cluster):
    own_cluster.wait_healthy()
    return own_cluster


@pytest.mark.parametrize(
    ("body", "field", "cause"),
    [
        ({"kind": "melt", "node": "n1", "seconds": 5}, "kind", "melt"),
        ({"kind": "split", "nodes": ["n1", "n9"], "seconds": 5}, "nodes", "n9"),
        ({"kind": "cut", "from_zone": "z", "node": "n1", "seconds": 5}, "from_zone", "'z'"),
        ({"kind": "throttle", "table": "absent", "seconds": 5}, "table", "no table 'absent'"),
        ({"kind": "wipe", "node": "n1", "seconds": 5, "expendable": ["t"]}, "expendable", "no such member"),
        ({"kind": ["crash"], "seconds": 5}, "kind", "not supported"),
        ({"node": "n1", "seconds": 5}, "kind", "required"),
        ({"kind": "crash", "node": "n9", "seconds": 5}, "node", "n9"),
        ({"kind": "crash", "node": "n\0", "seconds": 5}, "node", "Null"),
        ({"kind": "split", "zone": "z", "seconds": 5}, "zone", "'z'"),
        ({"kind": "crash", "node": "n1"}, "seconds", "required"),
        ({"kind": "crash", "node": "n1", "seconds": 0}, "seconds", "more than 0"),
        ({"kind": "crash", "node": "n1", "seconds": 1e300}, "seconds", "at most"),
        ({"kind": "crash", "node": "n1", "seconds": 5, "minutes": 1}, "minutes", "no such member"),
    ],
)
def test_a_bad_fault_is_refused(own_cluster, body, field, cause):
    status, reply = own_cluster.rest("POST", "faults/", body)
    assert status == 400
    assert cause in reply[field][0]
    assert own_cluster.rest("GET", "faults/")[1]["results"] == []


def test_a_crash_is_in_force_until_it_is_deleted(breakable):
    status, fault = breakable.rest("POST", "faults/", {"kind": "crash", "node": "n1", "seconds": 120})
    assert (status, fault["in_force"], fault["started_by"]) == (201, True, breakable.username)
    _, node = breakable.rest("GET", "nodes/n1/")
    assert node["state"] != "live"
    assert node["pid"] is None
    assert breakable.rest("GET", "faults/")[1]["results"] == [fault]

    path = f"faults/{fault['id']}/"
    assert [breakable.rest("DELETE", path)[0] for _ in range(2)] == [204, 204]
    assert breakable.rest("GET", path)[1]["in_force"] is False
    assert breakable.rest("GET", "faults/")[1]["results"] == []
    wait_for(lambda: breakable.rest("GET", "nodes/n1/")[1]["state"] == "live", timeout_s=60)


def test_a_preview_counts_the_faults_in_force_and_heal_ends_them(breakable):
    def preview():
        return breakable.rest("POST", "faults/preview/", {"kind": "crash", "zone": "b", "seconds": 5})[1]

    ranges = breakable.rest("GET", "ranges/")[1]["results"]
    # A node that an earlier test restarted may still count as down.
    wait_for(lambda: preview()["ranges_without_quorum"] == [])
    assert preview()["nodes_hit"] == ["n2", "n5"]
    frozen = set_fault(breakable, kind="freeze", node="n1")
    assert preview()["ranges_without_quorum"] == [
        one["id"] for one in ranges if any(replica["node"] == "n1" for replica in one["replicas"])
    ]
    assert (in_force(breakable), states(breakable)["n1"]) == ([frozen], "frozen")
    assert breakable.rest("POST", "faults/heal/")[0] == 204
    assert (in_force(breakable), states(breakable)["n1"]) == ([], "running")
    assert breakable.rest("GET", "faults/?state=ended")[1]["results"][0]["id"] == frozen["id"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"kind": "crash", "process": "api"}, "no DynamoDB or SQS client"),
        ({"kind": "freeze", "process": "worker"}, "jobs will wait"),
        ({"kind": "roll-back", "node": "n1"}, "n1 will serve until"),
    ],
)
def test_a_preview_says_what_else_would_be_felt(cluster, fault, words):
    assert words in " ".join(cluster.rest("POST", "faults/preview/", fault | {"seconds": 5})[1]["remarks"])


def test_the_cluster_is_not_healthy_while_calls_are_lost(breakable):
    def health():
        return breakable.rest("GET", "cluster/")[1]

    breakable.wait_healthy()
    set_fault(breakable, kind="lose-requests")
    wait_for(lambda: health()["unavailable"] == 32, timeout_s=60)
    assert health()["state"] == "unavailable"
    assert "Calls to n1, n2, n3, n4, n5 and n6 are being lost." in health()["reason"]
    breakable.rest("POST", "faults/heal/")
    wait_for(lambda: health()["state"] == "healthy", timeout_s=60)


def test_only_its_setter_ends_a_fault_on_the_control_database(breakable):
    key = {"id": {"S": "k"}}
    client = breakable.client()
    with rest_table(breakable, id="S") as table:
        client.put_item(TableName=table.name, Item=key)
        path = f"faults/{set_fault(breakable, kind='crash', process='control')['id']}/"
        assert breakable.rest("DELETE", path, token="another")[0] == 503
        assert states(breakable)["control"] == "crashed"
        client.put_item(TableName=table.name, Item=key | {"n": {"N": "1"}})
        assert "n" in client.get_item(TableName=table.name, Key=key, ConsistentRead=True)["Item"]
        assert "crash of the control database" in ringside("status", "--data", breakable.data).stdout
        assert breakable.rest("DELETE", path)[0] == 204
        assert in_force(breakable) == []


def test_the_kinds_of_fault_are_listed_with_their_fields(cluster):
    kinds = {kind["name"]: kind for kind in cluster.rest("GET", "faults/kinds/")[1]["results"]}
    assert [field["name"] for field in kinds["freeze"]["targets"]] == ["node", "zone", "process"]
    [delay] = kinds["slow"]["settings"]
    assert (delay["label"], delay["required"], delay["maximum"]) == ("Delay", True, 60_000)


def test_zone_chooses_a_side_of_a_split(breakable):
    key = {"id": {"S": "k"}}
    with rest_table(breakable, id="S") as table:
        _, fault = breakable.rest("POST", "faults/", {"kind": "split", "zone": "a", "seconds": 120})
        wait_for(lambda: table.attempt("put", Item=key, zone="b")[0] == 200, timeout_s=60)
        assert table.call("get", Key=key, zone="c")["versions"] == [{"Item": key}]
        status, reply = table.attempt("get", Key=key, zone="a")
        assert (status, reply["code"]) == (503, "ServiceUnavailable")
        breakable.rest("DELETE", f"faults/{fault['id']}/")
