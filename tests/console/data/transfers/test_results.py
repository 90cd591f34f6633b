import time

from console.commands.client import RestClient
from tests.support.dynamodb import table_request
from tests.support.sandboxes import sandbox
from tests.support.shelf import awkward_shelf
from tests.support.transfers import reach


def test_an_export_of_results_holds_the_matches_of_every_page(cluster):
    with awkward_shelf(cluster) as shelf:
        api = RestClient(cluster.url, shelf.cluster.env["RINGSIDE_TOKEN"])
        begun = api.call("POST", "tables/-shelf/exports/", {"format": "scan", "Query": shelf.query()})
        path = f"transfers/{begun['id']}/"
        done = reach(api, path, "done")
        assert (done["filename"], done["written"]) == ("-shelf-query.json", 4)
        assert done["notes"] == ["The results of a Query, out of 5 read."]
        assert shelf.cluster.rest("GET", f"{path}file/")[1]["Items"] == shelf.wanted


def test_results_are_exported_as_of_a_moment(cluster):
    with sandbox(cluster) as inside:
        api = RestClient(cluster.url, inside.env["RINGSIDE_TOKEN"])
        api.call("POST", "tables/", table_request("notes", id="S"))
        inside.client().update_continuous_backups(
            TableName="notes", PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True}
        )
        draft = {"id": {"S": "a"}, "draft": {"BOOL": True}}
        for item in (draft, {"id": {"S": "b"}}):
            api.call("POST", "tables/notes/put/", {"Item": item})
        body = {
            "format": "scan",
            "as_of": time.time(),
            "Scan": {"FilterExpression": "attribute_exists(draft)"},
        }
        api.call("POST", "tables/notes/delete/", {"Key": {"id": draft["id"]}})
        path = f"transfers/{api.call('POST', 'tables/notes/exports/', body)['id']}/"
        reach(api, path, "done")
        assert inside.rest("GET", f"{path}file/")[1]["Items"] == [draft]
