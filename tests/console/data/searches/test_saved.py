import pytest

from console.cluster.catalog.tables.models import CatalogEntry
from console.data.searches import saved
from console.data.searches.models import SavedSearch
from storeengine.items.schema import KeyAttribute, KeySchema, TableDefinition
from tests.support.accounts import make_user, with_token
from tests.support.dynamodb import table_request
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

PATH = "/api/v1/tables/orders/searches/"


def make_table(**place):
    entry = CatalogEntry(name="orders", **place)
    entry.define(TableDefinition("orders", KeySchema(KeyAttribute("id", "S"))))
    entry.save()


@pytest.fixture
def send(db):
    make_table()
    client = with_token(make_user("operator"))

    def send(method, path=PATH, **body):
        reply = getattr(client, method)(path, body, content_type="application/json")
        return reply.status_code, reply.data

    return send


def test_a_search_is_saved_once_from_its_first_page_and_no_name_is_taken_over(send):
    body = {"name": "Ada", "parameters": "?partition=a%00%26+b&after_partition=x"}
    status, made = send("post", **body)
    assert (status, made["page"]) == (201, "/tables/orders/?partition=a%00%26+b")
    assert send("post", **body) == (201, made)
    assert send("post", name="Ada", parameters="")[0] == 409
    path = f"{PATH}{send('post', name='All', parameters='')[1]['id']}/"
    assert send("patch", path, name="Ada")[0] == 409
    assert send("patch", path, parameters="size=5")[1]["name"] == "All"
    assert [each["parameters"] for each in send("get")[1]["results"]] == [made["parameters"], "size=5"]
    assert [send("delete", path)[0] for _ in range(2)] == [204, 404]


def test_bad_searches_and_too_many_are_refused(send, monkeypatch):
    monkeypatch.setattr(saved, "MAX_PER_TABLE", 1)
    for name, parameters in [(" ", ""), ("a\0", ""), ("a", "no pairs"), ("a", "partition=%ff")]:
        assert send("post", name=name, parameters=parameters)[0] == 400
    assert [send("post", name=name, parameters="")[0] for name in "ab"] == [201, 400]
    assert send("post", "/api/v1/tables/absent/searches/", name="a", parameters="")[0] == 404


def test_searches_are_those_of_one_region_and_sandbox_and_go_with_their_table(send):
    for place in ({"region": "eu-west-1"}, {"sandbox": 7}):
        make_table(**place)
        theirs = SavedSearch.objects.create(table="orders", name="Theirs", **place)
        assert send("delete", f"{PATH}{theirs.id}/")[0] == 404
    send("post", name="Mine", parameters="")
    assert [each["name"] for each in send("get")[1]["results"]] == ["Mine"]
    CatalogEntry.objects.get().delete()
    assert [search.name for search in SavedSearch.everywhere.all()] == ["Theirs", "Theirs"]


@pytest.mark.long
def test_a_reset_keeps_a_search_and_deleting_the_table_does_not(cluster):
    with sandbox(cluster) as inside:
        inside.rest("POST", "tables/", table_request("orders", id="S"))
        assert inside.rest("POST", f"sandboxes/{inside.id}/save/")[0] < 300
        made = inside.rest("POST", PATH, {"name": "All", "parameters": ""})[1]
        assert inside.rest("POST", f"sandboxes/{inside.id}/reset/")[0] < 300
        assert inside.rest("GET", PATH)[1]["results"] == [made]
        inside.rest("DELETE", "tables/orders/")
        wait_for(lambda: inside.rest("POST", "tables/", table_request("orders", id="S"))[0] == 201)
        assert inside.rest("GET", PATH)[1]["results"] == []
