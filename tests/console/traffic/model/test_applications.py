"""One shop, with ten kinds of request, as two libraries write it."""

import random
import uuid
from datetime import UTC, datetime, timedelta

import boto3
import pytest
from boto3.dynamodb.conditions import Attr, Key
from pynamodb import attributes
from pynamodb.connection import Connection
from pynamodb.indexes import AllProjection, GlobalSecondaryIndex
from pynamodb.models import Model
from pynamodb.transactions import TransactWrite

from tests.support.dynamodb import index, table_request
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

KINDS = 10
_START = datetime(2027, 1, 1, tzinfo=UTC)
ID_STYLES = [
    lambda chance: str(chance.randrange(10**12)),
    lambda chance: str(uuid.UUID(int=chance.getrandbits(128))),
    lambda chance: "01" + "".join(chance.choices("0123456789ABCDEFGHJKMNPQRSTVWXYZ", k=24)),
    lambda chance: (_START + timedelta(seconds=chance.random() * 1e8)).isoformat(),
    lambda chance: "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=9)) + "@example.com",
]


def settings_of(cluster):
    return {name.lower(): cluster.env[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}


def with_boto3(cluster):
    resource = boto3.resource("dynamodb", "us-east-1", endpoint_url=cluster.api_url, **settings_of(cluster))
    table = resource.Table("Shop")

    def visit(user, order, friends):
        profile = {"PK": f"USER#{user}", "SK": "PROFILE"}
        bought = {"PK": f"USER#{user}", "SK": f"ORDER#{order}"}
        table.put_item(Item=profile | {"visits": 0}, ConditionExpression=Attr("PK").not_exists())
        table.get_item(Key=profile)
        table.update_item(Key=profile, UpdateExpression="ADD visits :n", ExpressionAttributeValues={":n": 1})
        table.put_item(Item=bought | {"GSI1PK": f"SHOP#{friends[0]}", "price": 5})
        table.get_item(Key=bought, ConsistentRead=True)
        table.query(
            KeyConditionExpression=Key("PK").eq(profile["PK"]) & Key("SK").begins_with("ORDER#"),
            FilterExpression=Attr("price").is_in(list(range(4, 5 + len(friends)))),
        )
        table.query(IndexName="GSI1", KeyConditionExpression=Key("GSI1PK").eq(f"SHOP#{friends[0]}"), Limit=5)
        keys = [profile | {"PK": f"USER#{friend}"} for friend in friends]
        resource.batch_get_item(RequestItems={"Shop": {"Keys": keys}})
        check = {"TableName": "Shop", "Key": profile, "ConditionExpression": "attribute_exists(PK)"}
        lines = [bought | {"SK": f"ORDER#{order}#LINE#{friend}"} for friend in friends]
        puts = [{"Put": {"TableName": "Shop", "Item": line}} for line in lines]
        resource.meta.client.transact_write_items(TransactItems=[{"ConditionCheck": check}, *puts])
        table.delete_item(Key=bought)

    return visit


def with_pynamodb(cluster):
    settings = {"host": cluster.api_url, "region": "us-east-1", **settings_of(cluster)}

    class ByShop(GlobalSecondaryIndex):
        Meta = type("Meta", (), {"index_name": "GSI1", "projection": AllProjection()})
        GSI1PK = attributes.UnicodeAttribute(hash_key=True)

    class Entity(Model):
        Meta = type("Meta", (), {"table_name": "Shop", **settings})
        PK = attributes.UnicodeAttribute(hash_key=True)
        SK = attributes.UnicodeAttribute(range_key=True)
        kind = attributes.DiscriminatorAttribute()

    class User(Entity, discriminator="user"):
        visits = attributes.NumberAttribute(default=0)
        version = attributes.VersionAttribute()

    class Order(Entity, discriminator="order"):
        GSI1PK = attributes.UnicodeAttribute(null=True)
        price = attributes.NumberAttribute(default=5)
        by_shop = ByShop()

    connection = Connection(**settings)

    def visit(user, order, friends):
        key = f"user#{user}"
        User(key, "profile").save()
        User.get(key, "profile").update([User.visits.add(1)])
        Order(key, f"order#{order}", GSI1PK=f"shop#{friends[0]}").save()
        bought = Order.get(key, f"order#{order}", consistent_read=True)
        list(Order.query(key, Order.SK.startswith("order#"), Order.price.is_in(*range(4, 5 + len(friends)))))
        list(Order.by_shop.query(f"shop#{friends[0]}", limit=5))
        list(User.batch_get([(f"user#{friend}", "profile") for friend in friends]))
        with TransactWrite(connection=connection) as transaction:
            transaction.condition_check(User, key, "profile", User.PK.exists())
            for friend in friends:
                transaction.save(Order(key, f"order#{order}#line#{friend}"))
        bought.delete()

    return visit


def patterns_of(inside, application, visits):
    indexes = [index("GSI1", GSI1PK="S")]
    inside.client().create_table(**table_request("Shop", PK="S", SK="S", GlobalSecondaryIndexes=indexes))
    visit, chance = application(inside), random.Random(1)
    for number in range(visits):
        user, order, *friends = (ID_STYLES[number % len(ID_STYLES)](chance) for _ in range(3 + number % 3))
        visit(user, order, friends)

    def patterns():
        found = inside.rest("GET", "patterns/?table=Shop")[1]["results"]
        return [one for one in found if one["parts"][0]["action"] != "call"]

    wait_for(lambda: sum(one["calls"] for one in patterns()) >= KINDS * visits)
    return patterns()


@pytest.mark.parametrize(
    ("application", "keys"),
    [
        (with_boto3, {"PK = USER#{} AND SK = PROFILE", "PK = USER#{} AND SK = ORDER#{}"}),
        (with_pynamodb, {"PK = user#{} AND SK = profile", "PK = user#{} AND SK = order#{}"}),
    ],
)
def test_ten_kinds_of_request_are_ten_patterns_whatever_the_ids(cluster, application, keys):
    with sandbox(cluster) as inside:
        patterns = patterns_of(inside, application, visits=2 * len(ID_STYLES))
    assert len(patterns) == KINDS
    assert {one["parts"][0]["key"] for one in patterns if one["operation"] == "GetItem"} == keys
