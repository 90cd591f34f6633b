"""A real cluster whose files are changed while it is stopped."""

import secrets
import shutil
from contextlib import contextmanager

import pytest

from console.launcher.installation import find_postgres
from console.launcher.postgres import run_tool
from tests.support.carts import cart_key, carts_table
from tests.support.cluster import ringside
from tests.support.disks import copy, files_of, messages, on_node, overwrite, stopped, wait_until_alike
from tests.support.dynamodb import index, key, puts
from tests.support.faults import fault
from tests.support.scrubs import scrub
from tests.support.tables import rest_table
from tests.support.waiting import wait_for

pytestmark = pytest.mark.timeout(600)

NODES = ("n1", "n2", "n3")
NAMES = [f"item {number}" for number in range(60)]
HEAPS = ("stored_row", "log", "versioned_row")


@pytest.fixture(scope="module")
def started(start_cluster):
    return start_cluster("--no-demo", "--nodes", 3)


class Words:
    """Sixty items, each with the same word."""

    def __init__(self, table):
        self.table = table
        self.name = table.name

    def client(self):
        return self.table.cluster.client(retries={"total_max_attempts": 8, "mode": "standard"})

    def write(self, word):
        items, client = [key(name) | {"word": {"S": word}} for name in NAMES], self.client()
        for start in range(0, len(items), 20):
            left = {self.name: puts(*items[start : start + 20])}
            while left:
                left = client.batch_write_item(RequestItems=left)["UnprocessedItems"]

    def read(self):
        """Every word that any kind of read gives. An item that is gone gives None."""
        client, words = self.client(), set()
        for name in NAMES:
            found = client.get_item(TableName=self.name, Key=key(name), ConsistentRead=True)
            words.add(found.get("Item", {}).get("word", {}).get("S"))
        return words | self.scan(ConsistentRead=True)

    def scan(self, **members):
        pages = self.client().get_paginator("scan").paginate(TableName=self.name, **members)
        words = [item["word"]["S"] for page in pages for item in page["Items"]]
        assert len(words) == len(NAMES)
        return set(words)


@contextmanager
def words_table(cluster, word, **members):
    with rest_table(cluster, pk="S", **members) as table:
        words = Words(table)
        words.write(word)
        yield words


def leaderless(**settings):
    return {"Replication": {"Mode": "leaderless", **settings}}


def renew_page_checksums(folder):
    """As if the bytes had changed in memory, or the folder were from before PostgreSQL's checksums."""
    for step in ("--disable", "--enable"):
        run_tool(find_postgres(), "pg_checksums", folder, step, "--no-sync")


def test_an_older_copy_of_a_node_is_found_out_each_time(cluster, tmp_path):
    folder = cluster.data / "nodes" / "n1"
    with words_table(cluster, "old") as words, words_table(cluster, "old", **leaderless()) as loose:
        with stopped(cluster):
            copy(folder, tmp_path / "n1")
        words.write("new")
        loose.write("new")
        for last, word in [("new", "later"), ("later", "last")]:
            with stopped(cluster):
                copy(tmp_path / "n1", folder)
            assert words.read() == loose.read() == {last}
            words.write(word)
            loose.write(word)
            wait_until_alike(cluster, NODES)
        assert sum("n1 is an older copy" in message for message in messages(cluster, "disk")) == 2
        with fault(cluster, kind="crash", node="n2"):
            assert words.read() == loose.read() == {"last"}


@pytest.mark.long
def test_doctor_names_an_older_copy_that_no_engine_has_seen(cluster):
    with words_table(cluster, "old") as words:
        beat = "SELECT beat FROM node"
        with fault(cluster, kind="roll-back", node="n1"):
            [(copied,)] = on_node(cluster, "n1", beat)
            words.write("new")
            wait_for(lambda: on_node(cluster, "n1", "SELECT confirmed_beat FROM node") > [(copied,)])
            held = cluster.rest("POST", "faults/", {"kind": "freeze", "process": "engine", "seconds": 300})[1]
        wait_for(lambda: "older copy" in ringside("doctor", "--data", cluster.data).stdout, 60)
        cluster.rest("DELETE", f"faults/{held['id']}/")
        assert words.read() == {"new"}
        wait_until_alike(cluster, NODES)


@pytest.mark.parametrize("postgresql_sees_it", [False, True])
def test_changed_bytes_are_never_served_or_spread(cluster, postgresql_sees_it):
    # Too long for a page, and too random to be compressed.
    large = key("large") | {"word": {"S": "".join(f"sound {secrets.token_hex(30)}" for _ in range(400))}}
    with (
        words_table(cluster, "sound") as words,
        words_table(cluster, "sound", **leaderless()) as loose,
        rest_table(cluster, pk="S") as other,
    ):
        other.put(large)
        wait_until_alike(cluster, NODES)
        files = files_of(cluster, "n1", *HEAPS)
        with stopped(cluster):
            overwrite(files, b"sound", b"rusty")
            if not postgresql_sees_it:
                renew_page_checksums(cluster.data / "nodes" / "n1")
        added, _ = index("copy", word="S")
        words.client().update_table(
            TableName=words.name,
            AttributeDefinitions=[{"AttributeName": "word", "AttributeType": "S"}],
            GlobalSecondaryIndexUpdates=[{"Create": added}],
        )
        assert words.scan() == words.read() == loose.read() == {"sound"}
        assert other.items() == [large]

        def is_built():
            described = words.client().describe_table(TableName=words.name)["Table"]
            return described["GlobalSecondaryIndexes"][0]["IndexStatus"] == "ACTIVE"

        wait_for(is_built, 120)
        wait_until_alike(cluster, NODES)
        assert words.scan(IndexName="copy") == {"sound"}
        assert any("n1" in message for message in messages(cluster, "repair"))
        assert scrub(cluster)["verdict"] == "clean"


@pytest.mark.long
def test_a_node_that_loses_only_the_pages_of_large_values_is_mended(cluster):
    large = key("large") | {"word": {"S": "".join(f"sound {secrets.token_hex(30)}" for _ in range(400))}}
    with rest_table(cluster, pk="S") as table, rest_table(cluster, pk="S", **leaderless()) as loose:
        table.put(large)
        loose.put(large)
        wait_until_alike(cluster, NODES)
        large_values = [files_of(cluster, "n1", heap)[1] for heap in HEAPS]
        with stopped(cluster):
            overwrite(large_values, b"sound", b"rusty")
        assert table.items() == loose.items() == [large]
        wait_until_alike(cluster, NODES)


@pytest.mark.long
@pytest.mark.parametrize("postgresql_sees_it", [False, True])
def test_one_good_copy_mends_two_bad_ones(cluster, postgresql_sees_it):
    with words_table(cluster, "sound") as words, words_table(cluster, "sound", **leaderless()) as loose:
        wait_until_alike(cluster, NODES)
        files = {name: files_of(cluster, name, *HEAPS) for name in ("n1", "n2")}
        with stopped(cluster):
            for name in files:
                overwrite(files[name], b"sound", b"rusty")
                if not postgresql_sees_it:
                    renew_page_checksums(cluster.data / "nodes" / name)
        wait_until_alike(cluster, NODES)
        assert words.read() == loose.read() == {"sound"}


@pytest.mark.long
def test_a_refill_beside_a_damaged_node_takes_the_good_copy(cluster):
    with words_table(cluster, "sound") as words:
        wait_until_alike(cluster, NODES)
        files = files_of(cluster, "n1", *HEAPS)
        with stopped(cluster):
            overwrite(files, b"sound", b"rusty")
            renew_page_checksums(cluster.data / "nodes" / "n1")
            shutil.rmtree(cluster.data / "nodes" / "n2")
        wait_until_alike(cluster, NODES)
        assert words.read() == {"sound"}
        assert scrub(cluster)["verdict"] == "clean"


@pytest.mark.long
@pytest.mark.parametrize(
    "relation", ["stored_row_pkey", "log_pkey", "versioned_row_pkey", "table_total", "shelf"]
)
def test_damage_to_what_is_kept_beside_the_rows_is_mended(cluster, relation):
    with words_table(cluster, "sound") as words, words_table(cluster, "sound", **leaderless()) as loose:
        wait_until_alike(cluster, NODES)
        [file] = files_of(cluster, "n1", relation)
        with stopped(cluster):
            content = bytearray(file.read_bytes())
            for last_of_page in range(8191, len(content), 8192):
                content[last_of_page - 40] ^= 1
            file.write_bytes(content)
        words.write("new")
        loose.write("new")
        assert words.read() == loose.read() == {"new"}
        wait_until_alike(cluster, NODES)


@pytest.mark.long
def test_the_only_copy_of_a_row_fails_its_reads_and_no_others(cluster):
    with carts_table(cluster, N=1, R=1, W=1) as carts:
        carts.put("hit", "a", note={"S": "sound"})
        carts.put("spared", "b")
        for name in NODES:
            on_node(
                cluster,
                name,
                "UPDATE versioned_row SET versions[1] = "
                "decode(replace(encode(versions[1], 'escape'), 'sound', 'rusty'), 'escape')",
            )
        assert carts.table.attempt("get", Key=cart_key("hit"))[0] == 503
        assert carts.get("spared")[0] == ["b"]
        wait_for(lambda: "are damaged" in cluster.rest("GET", "cluster/")[1]["reason"])
        wait_for(lambda: "are damaged" in ringside("doctor", "--data", cluster.data).stdout, 60)
    cluster.wait_healthy()


def test_a_control_database_that_is_behind_stops_the_start(cluster, tmp_path):
    control = cluster.data / "control"
    with stopped(cluster):
        copy(control, tmp_path / "older")
    with words_table(cluster, "mine") as words:
        assert cluster.stop() == 0
        copy(control, tmp_path / "newest")
        copy(tmp_path / "older", control)
        cluster.launch()
        assert cluster.process.wait(120) == 1
        assert "The control database is an older copy" in cluster.output
        assert "put back the newest copy" in cluster.output
        copy(tmp_path / "newest", control)
        cluster.start()
        assert words.read() == {"mine"}
