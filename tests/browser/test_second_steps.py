"""What a user does after a first success: stop, repeat, take data out and in, and deploy again."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import drill_runs
from tests.support.accessibility import serious_faults
from tests.support.tables import EVERY_TYPE, RestTable, fresh_name, rest_table

pytestmark = pytest.mark.long

ENDLESS = "name: endless\nseconds: 120\nworkloads:\n  - {kind: sets, rate: 10, clients: 2}\n"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, button, confirmation):
    press(page, button)
    assert serious_faults(page, "dialog") == []
    press(page.get_by_role("dialog"), confirmation)


def test_a_run_is_aborted_repeated_and_deleted(cluster, sign_in):
    cluster.wait_healthy()
    first = drill_runs.start(cluster, ENDLESS)
    page = sign_in(cluster, f"/drills/runs/{first['id']}/")
    confirm(page, "Abort", "Abort")
    expect(page.get_by_role("status", name="Verdict")).to_contain_text(
        f"aborted by {cluster.username}", ignore_case=True
    )

    with page.expect_navigation():
        confirm(page, "Run again", "Run")
    second, _ = cluster.rest("GET", "runs/?drill=endless")[1]["results"]
    assert second["seed"] == first["seed"]
    expect(page).to_have_url(f"{cluster.url}/drills/runs/{second['id']}/")
    confirm(page, "Abort", "Abort")

    confirm(page, "Delete this run", "Delete")
    expect(page).to_have_url(f"{cluster.url}/drills/runs/")
    assert [run["id"] for run in cluster.rest("GET", "runs/?drill=endless")[1]["results"]] == [first["id"]]


def test_an_export_is_downloaded_and_imported_elsewhere(cluster, sign_in, tmp_path):
    with rest_table(cluster, id="S") as source, rest_table(cluster, id="S") as target:
        source.put({"id": {"S": "new"}, **EVERY_TYPE}, {"id": {"S": "taken"}})
        taken = {"id": {"S": "taken"}, "kept": {"BOOL": True}}
        target.put(taken)
        page = sign_in(cluster, f"/tables/{source.name}/export/")
        press(page, "Start export")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        file = tmp_path / download.value.suggested_filename
        download.value.save_as(file)

        page.goto(f"{cluster.url}/tables/{target.name}/import/")
        page.get_by_label("File of items").set_input_files(file)
        expect(page.get_by_text("The file has 2 rows, and all are valid.")).to_be_visible()
        assert serious_faults(page, "main") == []
        press(page, "Import 2 rows")
        expect(page.get_by_role("region", name="This import")).to_contain_text("Done, with refusals")
        assert serious_faults(page, "main") == []
        page.close()

        (new,) = [item for item in source.items() if item["id"]["S"] == "new"]
        assert sorted(target.items(), key=lambda item: item["id"]["S"]) == [new, taken]


def test_a_table_with_other_keys_is_replaced_only_with_consent(cluster, sign_in):
    table = RestTable(cluster, fresh_name())
    saved = cluster.rest("POST", "designs/", {"example": "sensors"})[1]
    design = saved["design"]
    designed = design["tables"][0]["name"]
    design = json.loads(json.dumps(design).replace(json.dumps(designed), json.dumps(table.name)))
    path = f"designs/{saved['id']}/"
    assert cluster.rest("PUT", path, {"design": design, "revision": saved["revision"]})[0] == 200
    with rest_table(cluster, table.name, old="S"):
        table.put({"old": {"S": "precious"}})
        page = sign_in(cluster, f"/{path}")
        dialog = page.get_by_role("dialog")
        press(page, "Deploy")
        expect(dialog).to_contain_text("Must be replaced")
        assert serious_faults(page, "dialog") == []
        press(dialog, "Deploy")
        expect(dialog.get_by_role("checkbox", name="Delete")).to_be_focused()
        assert table.items() == [{"old": {"S": "precious"}}]

        dialog.get_by_role("checkbox", name="Delete").check()
        press(dialog, "Deploy")
        expect(page.get_by_text("Deployed, and loaded")).to_be_visible()
        assert len(table.items()) == len(design["tables"][0]["samples"])
        press(page, "Deploy")
        expect(dialog).to_contain_text("Already as designed")
        page.close()
    cluster.rest("DELETE", path)
