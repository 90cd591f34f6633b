"""One conflict between Regions, from the backlog to its restoration, as a script sees it."""

from tests.support.faults import fault
from tests.support.regions import EUROPE, HOME, global_table, plain_table, wait_active, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

KEY = {"pk": {"S": "a\0<b>/#%"}}
LONG_BACKLOG = 25


def item(text):
    return KEY | {"v": {"S": text}}


def put(client, text):
    return client.put_item(TableName="orders", Item=item(text))["ResponseMetadata"]["RequestId"]


def ask(cluster, method, path, body=None):
    status, reply = cluster.rest(method, path, body)
    assert status == 200, reply
    return reply


def by_source(flows, figure):
    return {pair["source_region"]: pair[figure] for pair in flows["pairs"]}


def held(cluster):
    copies = ask(cluster, "POST", "tables/orders/inspect/", {"Key": KEY})["regions"]
    return [(copy["region"], copy["Item"], copy["stamp"] and copy["stamp"]["region"]) for copy in copies]


def test_a_write_is_stranded_then_lost_then_restored(cluster):
    with sandbox(with_regions(cluster)) as inside:
        assert ask(inside, "GET", "flows/regions/")["pairs"] == []
        home, europe = global_table(inside, "orders")
        with fault(inside, kind="isolate", region=EUROPE):
            losers = [put(europe, str(number)) for number in range(LONG_BACKLOG)]
            winner = put(home, "winner")
            flows = ask(inside, "GET", "flows/regions/")
            assert by_source(flows, "backlog") == {HOME: 1, EUROPE: LONG_BACKLOG}
            assert by_source(flows, "writes") == {HOME: 0, EUROPE: 0}
            assert min(by_source(flows, "lag_s").values()) > 0
            [there] = [region for region in flows["regions"] if region["name"] == EUROPE]
            assert there["stranded"] == LONG_BACKLOG
            assert [(one["Key"], one["request"]) for one in there["examples"]] == [
                (KEY, request) for request in losers[:5]
            ]
            assert held(inside) == [(HOME, item("winner"), HOME), (EUROPE, item("24"), EUROPE)]

        wait_for(lambda: ask(inside, "GET", "tables/orders/discarded/")["total"] == LONG_BACKLOG)
        listed = ask(inside, "GET", f"tables/orders/discarded/?region={EUROPE}")["results"]
        assert [one["request"] for one in listed] == losers[::-1]
        loss = listed[0]
        assert (loss["Key"], loss["Item"], loss["region"]) == (KEY, item("24"), EUROPE)
        assert [loss["winner"][name] for name in ("Item", "region", "request")] == [
            item("winner"),
            HOME,
            winner,
        ]
        wait_for(lambda: by_source(ask(inside, "GET", "flows/regions/"), "backlog") == {HOME: 0, EUROPE: 0})
        wait_for(
            lambda: winner in [one["request"] for one in ask(inside, "GET", "flows/regions/")["samples"]]
        )

        path = f"conflicts/lost/{loss['id']}/"
        assert cluster.rest("GET", path)[0] == 404

        def shown():
            current = ask(inside, "GET", path)["current"]
            return {"region": current["region"], "context": current["context"]}

        stale = shown()
        put(home, "meanwhile")
        assert inside.rest("POST", f"{path}restore/", stale)[0] == 409
        fresh = shown()
        assert inside.rest("POST", f"{path}restore/", fresh | {"Item": {"pk": {"S": "other"}}})[0] == 400
        assert ask(inside, "POST", f"{path}restore/", fresh)["restored_at"]
        stamp = ask(inside, "GET", path)["current"]["stamp"]
        ask(inside, "POST", f"{path}restore/", fresh)
        assert ask(inside, "GET", path)["current"]["stamp"] == stamp
        wait_for(lambda: held(inside) == [(HOME, item("24"), HOME), (EUROPE, item("24"), HOME)])

        home.update_table(TableName="orders", ReplicaUpdates=[{"Delete": {"RegionName": EUROPE}}])
        wait_active("orders", home)
        assert ask(inside, "GET", "tables/orders/discarded/")["total"] == LONG_BACKLOG
        assert ask(inside, "GET", path)["current"]["Item"] == item("24")
        home.delete_table(TableName="orders")
        wait_for(lambda: home.list_tables()["TableNames"] == [])
        plain_table(home, "orders")
        assert ask(inside, "GET", "tables/orders/discarded/")["results"] == []
