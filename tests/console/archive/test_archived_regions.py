import pytest

from tests.support.backups import between_writes, rewound, scanned, set_recovery
from tests.support.backups import restored as restored_backup
from tests.support.bulk import ADD_ONE, BulkEdit
from tests.support.cluster import ringside
from tests.support.dynamodb import key
from tests.support.faults import set_fault
from tests.support.regions import EUROPE, HOME, client_in, global_table, plain_table
from tests.support.waiting import wait_for


@pytest.mark.long
def test_regions_come_back_with_their_tables_and_their_own_histories(start_cluster, tmp_path):
    old = start_cluster("--no-demo", "--nodes", 1, "--regions", f"{HOME},{EUROPE}")
    clients = global_table(old, "world")
    for client in clients:
        set_recovery(client, "world")
    plain_table(clients[0], "gone")
    set_recovery(clients[0], "gone")
    clients[0].put_item(TableName="gone", Item=key("left"))
    clients[0].delete_table(TableName="gone")
    (left,) = wait_for(lambda: clients[0].list_backups(BackupType="SYSTEM")["BackupSummaries"], 60)
    set_fault(old, kind="isolate", region=EUROPE)
    for client, name in zip(clients, ("first", "second"), strict=True):
        client.put_item(TableName="world", Item=key(name))
    clients[1].put_item(TableName="world", Item=key("brief"))
    apart = between_writes()
    clients[1].delete_item(TableName="world", Key=key("brief"))
    edit = BulkEdit(old, "tables/world/bulk-edits/", Scan={}, Update=ADD_ONE).run()
    plain_table(clients[1], "local")
    client_in(old, EUROPE, "sqs").create_queue(QueueName="abroad")
    saved = ringside("backup", tmp_path / "archive", "--data", old.data)
    assert saved.returncode == 0, saved.stderr
    old.remove()

    new = start_cluster("--no-demo", "--nodes", 1)
    restored = ringside("restore", tmp_path / "archive", "--data", new.data)
    assert restored.returncode == 0, restored.stderr

    home, europe = (client_in(new, region) for region in (HOME, EUROPE))
    assert [one.list_tables()["TableNames"] for one in (home, europe)] == [["world"], ["local", "world"]]
    assert len(client_in(new, EUROPE, "sqs").list_queues()["QueueUrls"]) == 1
    for client in (home, europe):
        assert {item["pk"]["S"] for item in client.scan(TableName="world")["Items"]} == {"first", "second"}
    europe.put_item(TableName="world", Item=key("third"))
    wait_for(lambda: "Item" in home.get_item(TableName="world", Key=key("third")))
    assert scanned(home, rewound(home, "world", apart)) == [key("first")]
    assert scanned(europe, rewound(europe, "world", apart)) == [key("brief"), key("second")]
    # The history names that edit by its id, so another with the same would be undone along with it.
    assert BulkEdit(new, "tables/world/bulk-edits/", Scan={}, Update=ADD_ONE).id > edit["id"]
    assert home.list_backups(BackupType="SYSTEM")["BackupSummaries"] == [left]
    with restored_backup(home, left["BackupArn"]) as name:
        assert scanned(home, name) == [key("left")]
