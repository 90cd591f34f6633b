import csv
import json
from pathlib import Path

import pytest

from console.commands.client import RestClient, RestError
from tests.support.cluster import ringside
from tests.support.item_files import order_lines
from tests.support.tables import EVERY_TYPE, rest_table
from tests.support.transfers import SLOW, reach, upload
from tests.support.values import item_of, nested


@pytest.fixture(scope="module")
def api(cluster):
    return RestClient(cluster.url, cluster.env["RINGSIDE_TOKEN"])


@pytest.fixture
def table(cluster):
    with rest_table(cluster, id="S") as table:
        yield table


@pytest.mark.parametrize("filename", ["items.json.gz", "items.csv"])
def test_the_commands_bring_every_type_back(cluster, table, tmp_path, filename):
    table.put({"id": {"S": "007"}, **EVERY_TYPE})
    exported = ringside("export", "--table", table.name, "-o", tmp_path / filename, **cluster.env)
    assert exported.returncode == 0, exported.stderr
    with rest_table(cluster, id="S") as copy:
        imported = ringside("import", tmp_path / filename, "--table", copy.name, **cluster.env)
        assert (imported.returncode, imported.stderr) == (0, "")
        assert copy.items() == table.items() != []


def test_a_row_is_refused_with_the_error_of_put_item(api, table, tmp_path):
    faults = [{"SS": []}, {"N": "1" * 39}, {"N": "\0"}, {"S": "x" * 410_000}, nested(33)]
    items = [{"id": {"S": "bad"}, "v": value} for value in faults] + [
        item_of(id=1),
        item_of(id=""),
        item_of(a=1),
    ]
    text = "\n".join(json.dumps({"Item": item}) for item in [item_of(id="good"), *items])
    path = upload(api, table, text)
    assert reach(api, path, "ready")["preview"]["invalid"] == len(items)
    assert table.items() == []

    api.call("POST", f"{path}start/")
    assert reach(api, path, "done")["written"] == 1
    with (tmp_path / "report.csv").open("wb") as report:
        api.download(f"{path}report/", report)
    causes = [table.attempt("put", Item=item)[1]["detail"].replace("\0", "\\x00") for item in items]
    rows = list(csv.reader((tmp_path / "report.csv").read_text().splitlines()))[1:]
    assert rows == [[str(line), cause] for line, cause in enumerate(causes, 2)]
    assert table.items() == [item_of(id="good")]


@pytest.mark.parametrize("kind", [{}, {"Replication": {"Mode": "leaderless"}}], ids=["leader", "leaderless"])
def test_items_are_overwritten_only_if_asked(cluster, api, kind):
    text = "id,v\nold,1\nnew,1\nnew,2"
    with rest_table(cluster, id="S", **kind) as table:
        table.put(item_of(id="old", v=0))
        for overwrite, existing, values in [
            (False, 2, {"old": "0", "new": "1"}),
            (True, 0, {"old": "1", "new": "2"}),
        ]:
            done = reach(api, upload(api, table, text, start=True, overwrite=overwrite), "done")
            assert (done["written"], done["existing"]) == (3 - existing, existing)
            assert {item["id"]["S"]: item["v"]["N"] for item in table.items()} == values


def test_a_file_that_breaks_off_writes_nothing(api, table):
    path = upload(api, table, '[{"id": "a"}, {"id": "b"', start=True)
    assert "cut short" in reach(api, path, "unreadable")["error"]
    with pytest.raises(RestError, match="unreadable, so it cannot be started"):
        api.call("POST", f"{path}start/")
    assert table.items() == []


def test_an_upload_comes_in_parts_and_can_be_read_another_way(api, table):
    first = api.upload(f"tables/{table.name}/imports/", Path("n.csv"), {"size": 12}, b"id;n\na;")
    path = f"transfers/{first['id']}/"
    with pytest.raises(RestError, match="starts at offset 7"):
        api.upload(f"{path}parts/", Path("n.csv"), {"offset": 0}, b"1.234")
    api.upload(f"{path}parts/", Path("n.csv"), {"offset": 7}, b"1.234")
    reach(api, path, "unreadable")
    api.call("POST", f"{path}check/", {"decimal": ","})
    assert reach(api, path, "ready")["preview"]["items"] == [item_of(id="a", n=1234)]


def test_throttling_is_waited_out_until_a_cancel(cluster, api):
    with rest_table(cluster, id="S", **SLOW) as table:
        path = upload(api, table, order_lines(5000), start=True)
        reach(api, path, "running", lambda transfer: "throttled" in transfer["waiting"])
        api.call("POST", f"{path}cancel/")
        cancelled = reach(api, path, "cancelled")
        assert (cancelled["written"], cancelled["refused"]) == (len(table.items()), 0)


def test_the_command_names_the_flag_that_answers_a_question(cluster, table, tmp_path):
    file = tmp_path / "items.csv"
    file.write_text("Sorted by\tid\nid\tn\na\t1\n")
    asked = ringside("import", file, "--table", table.name, **cluster.env)
    assert (asked.returncode, table.items()) == (1, [])
    assert "Answer with --header-line." in asked.stderr
    answer = ("--header-line", "2", "--delimiter", "tab")
    assert ringside("import", file, "--table", table.name, *answer, **cluster.env).returncode == 0
    assert table.items() == [item_of(id="a", n=1)]


@pytest.mark.parametrize("option", [{"delimiter": '"'}, {"delimiter": "ab"}, {"header_line": 0}])
def test_an_option_that_cannot_work_is_refused(api, table, option):
    with pytest.raises(RestError, match=next(iter(option))):
        upload(api, table, "id\na", **option)
