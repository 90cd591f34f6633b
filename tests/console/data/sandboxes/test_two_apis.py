import pytest

from tests.support.cluster import another_api
from tests.support.dynamodb import key
from tests.support.sandboxes import is_refused, sandbox
from tests.support.tables import rest_table
from tests.support.waiting import wait_for


@pytest.mark.long
def test_each_api_follows_a_sandbox_from_its_key_to_its_deletion(cluster):
    def seen(**more):
        scans = (client.scan(TableName="Users", **more) for client in clients)
        return [sorted(item["pk"]["S"] for item in scan["Items"]) for scan in scans]

    with another_api(cluster) as twin:
        with sandbox(cluster) as inside, rest_table(inside, "Users", pk="S") as table:
            first = inside.client()
            inside.api_url, path = twin.api_url, f"sandboxes/{inside.id}/"
            clients = first, inside.client()
            table.put(key("saved"))
            assert seen(ConsistentRead=True) == [["saved"]] * 2
            assert inside.rest("POST", f"{path}save/")[0] == 200

            assert inside.rest("PATCH", path, {"stale_ms": 60_000})[0] == 200
            for client, name in zip(clients, "ab", strict=True):
                client.put_item(TableName="Users", Item=key(name))
            assert seen(ConsistentRead=True) == [["a", "b", "saved"]] * 2
            assert seen() == [["saved"]] * 2
            assert inside.rest("PATCH", path, {"stale_ms": 0})[0] == 200
            assert seen() == [["a", "b", "saved"]] * 2

            assert inside.rest("POST", f"{path}reset/")[0] == 200
            assert seen(ConsistentRead=True) == [["saved"]] * 2
        wait_for(lambda: all(map(is_refused, clients)))
