"""More Regions on a cluster, and global tables in them.

with sandbox(with_regions(cluster)) as inside:
    home, europe = global_table(inside, "orders", HOME, EUROPE)
"""

from copy import copy

from tests.support.waiting import wait_for

HOME, EUROPE, ASIA = REGIONS = ("us-east-1", "eu-north-1", "ap-northeast-3")
"""They stay on the shared cluster, so no test of one Region may sign for these names."""


def with_regions(cluster):
    """Needs the cluster's own token, not a sandbox's."""
    known = [region["name"] for region in cluster.rest("GET", "regions/")[1]["results"]]
    for name in REGIONS:
        if name not in known:
            status, reply = cluster.rest("POST", "regions/", {"name": name})
            assert status in (201, 409), reply
    return cluster


def client_in(cluster, region, service="dynamodb", **options):
    there = copy(cluster)
    there.env = cluster.env | {"AWS_REGION": region}
    return there.client(service=service, **options)


def plain_table(client, name, **request):
    """Its key is the string `pk`, unless `request` says otherwise."""
    defaults = {
        "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
        "BillingMode": "PAY_PER_REQUEST",
    }
    client.create_table(TableName=name, **defaults | request)
    wait_active(name, client)


def global_table(cluster, name, first=HOME, *others, strong=False, witness=None, **request):
    """Returns a client for each replica, once all are active. By default it is in HOME and EUROPE."""
    others = others or (EUROPE,)
    clients = [client_in(cluster, region) for region in (first, *others)]
    plain_table(clients[0], name, **request)
    creates = [{"Create": {"RegionName": region}} for region in others]
    if strong:
        more = {"GlobalTableWitnessUpdates": [{"Create": {"RegionName": witness}}]} if witness else {}
        clients[0].update_table(
            TableName=name, ReplicaUpdates=creates, MultiRegionConsistency="STRONG", **more
        )
    else:
        for create in creates:
            wait_active(name, clients[0])
            clients[0].update_table(TableName=name, ReplicaUpdates=[create])
    wait_active(name, *clients)
    return clients


def wait_active(name, *clients):
    def is_active(client):
        table = client.describe_table(TableName=name)["Table"]
        replicas = [replica["ReplicaStatus"] for replica in table.get("Replicas", [])]
        return {table["TableStatus"], *replicas} == {"ACTIVE"}

    wait_for(lambda: all(map(is_active, clients)), 90)
