"""Making requests, and getting their records."""

from botocore.exceptions import ClientError

from tests.support.waiting import wait_for

_BY_KIND = {
    "IndexName": "ByKind",
    "KeySchema": [{"AttributeName": "kind", "KeyType": "HASH"}],
    "Projection": {"ProjectionType": "ALL"},
}


def make_shop(dynamodb, name="Shop", *, indexed=True, **members):
    """Its key is `PK`."""
    dynamodb.create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "PK", "KeyType": "HASH"}],
        AttributeDefinitions=[
            {"AttributeName": one, "AttributeType": "S"} for one in ["PK", "kind"][: 1 + indexed]
        ],
        **({"GlobalSecondaryIndexes": [_BY_KIND]} if indexed else {}),
        **members,
    )
    wait_for(lambda: dynamodb.describe_table(TableName=name)["Table"]["TableStatus"] == "ACTIVE")


def records_of(cluster, *calls):
    """Makes the boto3 calls in turn. They may fail."""
    paths = []
    for call in calls:
        try:
            reply = call()
        except ClientError as error:
            reply = error.response
        paths.append(f"requests/{reply['ResponseMetadata']['RequestId']}/")
    wait_for(lambda: all(cluster.rest("GET", path)[0] == 200 for path in paths))
    return [cluster.rest("GET", path)[1] for path in paths]
