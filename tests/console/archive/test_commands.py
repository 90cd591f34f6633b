"""`ringside backup` and `ringside restore` beside a cluster that is not empty."""

import stat

import pytest

from console.archive.parts import Items, TableHead, read_parts
from storeengine.items.stored import StoredItem
from tests.support.cluster import ringside
from tests.support.crowd import crowd
from tests.support.dynamodb import key
from tests.support.tables import EVERY_TYPE, rest_table

ITEM = {"pk": {"S": "a"}, **EVERY_TYPE}


@pytest.fixture(scope="module")
def table(cluster):
    with rest_table(cluster, pk="S") as table:
        table.put(ITEM)
        yield table


@pytest.fixture(scope="module")
def saved(cluster, table, tmp_path_factory):
    """An archive made under load, and the items that were acknowledged before it."""
    path, acknowledged = tmp_path_factory.mktemp("archive") / "cluster.ringside", table.items()

    def put(client, chance):
        item = key(chance.randbytes(8).hex())
        client.put_item(TableName=table.name, Item=item)
        acknowledged.append(item)

    with crowd(cluster, put):
        before = list(acknowledged)
        done = ringside("backup", path, **cluster.settings)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    return path, before


@pytest.fixture(scope="module")
def archive(saved):
    return saved[0]


def test_a_backup_is_one_private_file_with_every_earlier_write(saved, table):
    archive, acknowledged = saved
    assert list(archive.parent.iterdir()) == [archive]
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    with archive.open("rb") as source:
        parts = list(read_parts(source))
    (head,) = (one for one in parts if isinstance(one, TableHead) and one.definition.name == table.name)
    pieces = [one.items for one in parts if isinstance(one, Items) and one.holder == head.id]
    items = [StoredItem(item).decode() for piece in pieces for item in piece]
    assert [item for item in acknowledged if item not in items] == []


def test_a_cluster_that_is_not_empty_is_left_alone(cluster, archive):
    done = ringside("restore", archive, "--data", cluster.data)
    assert done.returncode == 1
    assert done.stderr.startswith("A restore needs an empty cluster, and this one has")


def test_a_file_is_checked_without_a_cluster(archive, tmp_path):
    done = ringside("restore", "--check", archive)
    assert (done.returncode, done.stderr[:21]) == (0, "The archive is sound.")
    (tmp_path / "cut").write_bytes(archive.read_bytes()[:-1])
    done = ringside("restore", "--check", tmp_path / "cut")
    assert (done.returncode, done.stderr[:39]) == (1, "The archive is damaged: it is cut short")


def test_the_cluster_must_be_running_and_unambiguous(cluster, tmp_path):
    done = ringside("backup", tmp_path / "a", "--data", tmp_path)
    assert (done.returncode, done.stderr[:23]) == (1, "Ringside is not running")
    other = {"RINGSIDE_DATA": str(cluster.data), "RINGSIDE_URL": cluster.api_url}
    done = ringside("backup", tmp_path / "a", **other)
    assert (done.returncode, done.stderr[:31]) == (1, "RINGSIDE_URL is not the cluster")
    assert list(tmp_path.iterdir()) == []
