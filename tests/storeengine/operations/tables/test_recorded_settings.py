"""Resource policies, Contributor Insights and Kinesis destinations."""

import json

import pytest

from storeengine.errors import PolicyNotFoundError, ResourceNotFoundError, ValidationError
from storeengine.operations.tables.policy_documents import normalized
from tests.fuzz.backend import WholeBackend
from tests.support.dynamodb import index, table_request
from tests.support.policies import POLICY
from tests.support.streams import stream_of

ARN = "arn:aws:dynamodb:us-east-1:000000000000:table/orders"
ORDERS = {"TableName": "orders"}
OTHER = POLICY.replace("Scan", "Query")
STATEMENT = json.loads(POLICY)["Statement"][0]


@pytest.fixture
async def backend():
    backend = WholeBackend()
    more = {"GlobalSecondaryIndexes": [index("by-n", "ALL", n="N")], **stream_of()}
    await backend.operations.call(
        "CreateTable", table_request("orders", pk="S", ResourcePolicy=POLICY, **more)
    )
    return backend


def test_a_policy_reads_back_in_one_form():
    loose = {
        "Resource": ["*"],
        "Action": ["dynamodb:Scan"],
        "Principal": {"AWS": ["111122223333", "arn:aws:iam::111122223333:root"]},
        "Effect": "deny",
        "Sid": "NoScans",
    }
    assert normalized(json.dumps({"Statement": loose, "Version": "2012-10-17"}, indent=2)) == POLICY
    assert normalized(json.dumps({"Statement": loose})) == POLICY.replace("2012", "2008")


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("{", "invalid Json"),
        ("[]", "must be an object"),
        ("{}", "Missing required field Statement"),
        (POLICY + " " * 20_480, "20480 bytes"),
        (json.dumps({"Statement": [STATEMENT] * 2}), "not unique"),
        (json.dumps({"Statement": STATEMENT | {"Principal": "111122223333"}}), "must be an object"),
        (POLICY.replace("Deny", "Maybe"), "Allow or Deny"),
        (POLICY.replace("Action", "Actions"), "cannot have the field 'Actions'"),
        (POLICY.replace('"*"', "[1]"), "list of strings"),
    ],
    ids=range(9),
)
def test_a_malformed_policy_is_refused(policy, words):
    with pytest.raises(ValidationError, match=words):
        normalized(policy)


async def test_a_policys_revision_guards_its_changes(call):
    first = await call("GetResourcePolicy", ResourceArn=ARN)
    assert first["Policy"] == POLICY
    same = await call("PutResourcePolicy", ResourceArn=ARN, Policy=f" {POLICY}")
    assert same["RevisionId"] == first["RevisionId"]
    stale = {"ResourceArn": ARN, "ExpectedRevisionId": first["RevisionId"]}
    second = await call("PutResourcePolicy", Policy=OTHER, **stale)
    with pytest.raises(PolicyNotFoundError):
        await call("DeleteResourcePolicy", **stale)
    assert await call("GetResourcePolicy", ResourceArn=ARN) == second | {"Policy": OTHER}
    assert await call("DeleteResourcePolicy", ResourceArn=ARN) == second
    assert await call("DeleteResourcePolicy", ResourceArn=ARN) == {}
    with pytest.raises(PolicyNotFoundError):
        await call("GetResourcePolicy", ResourceArn=ARN)


async def test_a_stream_has_a_policy_of_its_own(call):
    stream = (await call("DescribeTable", **ORDERS))["Table"]["LatestStreamArn"]
    await call("PutResourcePolicy", ResourceArn=stream, Policy=OTHER)
    policies = [(await call("GetResourcePolicy", ResourceArn=arn))["Policy"] for arn in (ARN, stream)]
    assert policies == [POLICY, OTHER]
    for arn in (f"{ARN}/stream/2020", f"{ARN}-gone"):
        with pytest.raises(ResourceNotFoundError):
            await call("GetResourcePolicy", ResourceArn=arn)
    for arn in ("orders", f"{ARN}/index/by-n"):
        with pytest.raises(ValidationError):
            await call("GetResourcePolicy", ResourceArn=arn)


async def test_contributor_insights_is_recorded_for_each_index(call):
    off = ORDERS | {"ContributorInsightsStatus": "DISABLED"}
    assert await call("DescribeContributorInsights", **ORDERS) == off
    for more in ({}, {"IndexName": "by-n", "ContributorInsightsMode": "THROTTLED_KEYS"}):
        await call("UpdateContributorInsights", ContributorInsightsAction="ENABLE", **ORDERS, **more)
    first = await call("ListContributorInsights", MaxResults=1)
    rest = await call("ListContributorInsights", NextToken=first["NextToken"])
    on = ORDERS | {"ContributorInsightsStatus": "ENABLED"}
    assert rest == {"ContributorInsightsSummaries": [on | more]}
    await call("UpdateContributorInsights", ContributorInsightsAction="DISABLE", **ORDERS)
    assert await call("DescribeContributorInsights", **ORDERS) == off
    assert await call("ListContributorInsights", **ORDERS) == rest
    with pytest.raises(ResourceNotFoundError):
        await call("DescribeContributorInsights", IndexName="gone", **ORDERS)


async def test_a_table_has_no_kinesis_destination(call):
    reply = await call("DescribeKinesisStreamingDestination", **ORDERS)
    assert reply == ORDERS | {"KinesisDataStreamDestinations": []}
    with pytest.raises(ResourceNotFoundError):
        await call("DescribeKinesisStreamingDestination", TableName="gone")
