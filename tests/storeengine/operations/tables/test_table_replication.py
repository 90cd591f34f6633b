import pytest

from storeengine.errors import ValidationError
from storeengine.items.schema import Replication
from storeengine.operations.requests.parameters import table_arn
from storeengine.operations.tables.risks import risks
from tests.support.dynamodb import table_request

ARN = table_arn("us-east-1", "carts")


def tags(**settings):
    return [{"Key": f"ringside:{name}", "Value": value} for name, value in settings.items()]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"Tags": tags(mode="dynamo")}, "one of [leader, leaderless], not 'dynamo'"),
        ({"Tags": tags(n="3")}, "applies only to a table whose mode is leaderless"),
        ({"Tags": tags(mode="leaderless", w="0")}, "ringside:w must be a whole number of at least 1"),
        ({"Tags": tags(mode="leaderless", n="\N{SUPERSCRIPT TWO}")}, "must be a whole number"),
        ({"Tags": tags(mode="leaderless", sloppy="no")}, "must be true or false"),
        ({"Tags": tags(mode="leaderless", w="4")}, "W is 4 and N is 3"),
        ({"Tags": tags(mode="leaderless", n="7")}, "the cluster has 6"),
        ({"Tags": tags(n="2"), "Replication": {"Mode": "leaderless", "N": 3}}, "disagree"),
        ({"Replication": {"Mode": "leaderless", "N": True}}, "Replication.N must be a whole number"),
        ({"Replication": {"Mode": "leaderless", "Merge": ["union"]}}, "Replication.Merge must be one of"),
        ({"Replication": {"Mode": "leaderless", "Q": 1}}, "no member 'Q'"),
    ],
)
async def test_impossible_settings_make_no_table(backend, call, members, words):
    with pytest.raises(ValidationError) as caught:
        await call("CreateTable", **table_request("carts", pk="S"), **members)
    assert words in caught.value.message
    assert "carts" not in backend.tables


async def test_settings_change_by_tag_or_member_and_the_tags_follow(backend, call):
    await call("CreateTable", **table_request("carts", pk="S"), Tags=tags(mode="leaderless", w="3"))
    await call("TagResource", ResourceArn=ARN, Tags=tags(merge="union", buffered="true"))
    await call("UpdateTable", TableName="carts", Replication={"N": 5, "W": 4})
    listed = await call("ListTagsOfResource", ResourceArn=ARN)
    assert listed["Tags"] == tags(mode="leaderless", w="4", merge="union", buffered="true")
    await call("UntagResource", ResourceArn=ARN, TagKeys=["ringside:merge", "ringside:n"])
    assert backend.tables["carts"].definition.replication == Replication(n=5, w=4, buffered=True)


async def test_the_mode_never_changes(call):
    await call("CreateTable", **table_request("carts", pk="S"), Tags=tags(mode="leaderless"))
    with pytest.raises(ValidationError, match="mode cannot be changed"):
        await call("UntagResource", ResourceArn=ARN, TagKeys=["ringside:mode"])
    with pytest.raises(ValidationError, match="mode cannot be changed"):
        await call("TagResource", ResourceArn=table_arn("us-east-1", "simple"), Tags=tags(mode="leaderless"))


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ({}, []),
        ({"r": 1}, ["stale-reads"]),
        ({"r": 3, "w": 1}, ["one-copy-acknowledged"]),
        ({"n": 1, "r": 1, "w": 1}, ["single-copy"]),
        ({"w": 3, "sloppy": False}, ["writes-need-all"]),
        ({"merge": "last-write-wins", "buffered": True}, ["buffered-writes", "discarded-writes"]),
    ],
)
def test_risks(settings, codes):
    assert [risk["Code"] for risk in risks(Replication(**settings))] == codes
