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
FOR_ANYONE = STATEMENT | {"Effect": "Allow", "Principal": "*"}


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
        ('{"Statement": []}', "Statement is empty"),
        (POLICY.replace(',"Resource":"*"', ""), "Missing required field Resource"),
        (json.dumps({"Statement": FOR_ANYONE}), "unbounded access"),
        (json.dumps({"Statement": FOR_ANYONE | {"Principal": {"AWS": ["*"]}}}), "unbounded access"),
    ],
    ids=range(13),
)
def test_a_malformed_policy_is_refused(policy, words):
    with pytest.raises(ValidationError, match=words):
        normalized(policy)


@pytest.mark.parametrize(
    "more", [{"Effect": "Deny"}, {"Condition": {"StringEquals": {"aws:SourceVpc": "v"}}}]
)
def test_a_policy_may_name_anyone_to_deny_or_under_a_condition(more):
    statements = [FOR_ANYONE | more]
    assert json.loads(normalized(json.dumps({"Statement": statements})))["Statement"] == statements


async def test_a_policys_revision_guards_its_changes(call):
    first = await call("GetResourcePolicy", ResourceArn=ARN)
    assert first["Policy"] == POLICY
    same = await call("PutResourcePolicy", ResourceArn=ARN, Policy=f" {POLICY}")
    assert same["RevisionId"] == first["RevisionId"]
    stale = {"ResourceArn": ARN, "ExpectedRevisionId": first["RevisionId"]}
    second = await call("PutResourcePolicy", Policy=OTHER, **stale)
    with pytest.raises(PolicyNotFoundError, match=f"id {first['RevisionId']}, but the policy associated"):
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
    for arn, words in [
        ("orders", "must start with"),
        (f"{ARN}/index/by-n", "only table or stream"),
        (f"{ARN}/backup/1", "not a DynamoDB resource"),
    ]:
        with pytest.raises(ValidationError, match=words):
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


async def test_contributor_insights_that_stay_as_they_are_answer_as_settled(call):
    statuses = []
    for action in ("DISABLE", "ENABLE", "ENABLE", "DISABLE"):
        reply = await call("UpdateContributorInsights", ContributorInsightsAction=action, **ORDERS)
        statuses.append(reply["ContributorInsightsStatus"])
    assert statuses == ["DISABLED", "ENABLING", "ENABLED", "DISABLING"]


async def test_encryption_must_change(call):
    async def encrypt(**wanted):
        return (await call("UpdateTable", SSESpecification=wanted, **ORDERS))["TableDescription"]

    with pytest.raises(ValidationError, match="already encrypted by default"):
        await encrypt(Enabled=False)
    for _ in range(2):
        arn = (await encrypt(SSEType="KMS", KMSMasterKeyId="12ab"))["SSEDescription"]["KMSMasterKeyArn"]
    with pytest.raises(ValidationError, match="already encrypted with given"):
        await encrypt(Enabled=True, SSEType="KMS", KMSMasterKeyId=arn)
    assert "SSEDescription" not in await encrypt(Enabled=False)


async def test_a_table_has_no_kinesis_destination(call):
    reply = await call("DescribeKinesisStreamingDestination", **ORDERS)
    assert reply == ORDERS | {"KinesisDataStreamDestinations": []}
    with pytest.raises(ResourceNotFoundError):
        await call("DescribeKinesisStreamingDestination", TableName="gone")
