import re
from typing import get_args

import boto3
import botocore.session
import pytest

from console.lab.shakes.model.fixes import fix_for
from console.lab.shakes.model.report import Mistake
from storeengine.wire.fault_rules import operations_for

AGENTS = {
    "boto3": "Boto3/1.40.1 md/Botocore#1.40.1 ua/2.1 os/linux#6.1 lang/python#3.11.2 Botocore/1.40.1",
    "PynamoDB": "Botocore/1.40.1 ua/2.1 os/linux#6.1 lang/python#3.11.2 cfg/retry-mode#standard",
    "JavaScript v3": "aws-sdk-js/3.700.0 ua/2.1 os/linux#6.1 lang/js md/nodejs#20.1.0 aws-sdk-js/3.700.0",
    "Go v2": "aws-sdk-go-v2/1.36.3 ua/2.1 os/linux lang/go#1.24.1 api/dynamodb#1.42.0",
    "Java 2": "aws-sdk-java/2.31.0 md/io#sync md/http#Apache ua/2.1 os/Linux#6.1 lang/java#17.0.9",
}


def fixes_in(sdk):
    return [
        fix_for(mistake, operation, AGENTS[sdk])
        for mistake in get_args(Mistake)
        for operation in operations_for("error")
    ]


@pytest.mark.parametrize("sdk", AGENTS)
def test_every_mistake_and_operation_has_a_fix_in_its_own_sdk_or_in_words(sdk):
    fixes = fixes_in(sdk)
    assert all(fix.words.endswith(".") and "$" not in fix.code for fix in fixes)
    (name,) = {fix.sdk for fix in fixes if fix.code}
    assert name.endswith(sdk)


@pytest.mark.parametrize(
    "agent", ["", "aws-sdk-java/1.12.700", "aws-sdk-nodejs/2.1600.0", "aws-cli/1.40.0 md/Botocore#1.40.1"]
)
def test_other_sdks_get_only_words(agent):
    fix = fix_for("page", "Query", agent)
    assert (fix.sdk, fix.code) == ("", "")
    assert "LastEvaluatedKey" in fix.words


def test_the_installed_sdks_are_recognised():
    for sdk, session in (("boto3", boto3.Session()._session), ("PynamoDB", botocore.session.get_session())):
        assert fix_for("page", "Scan", session.user_agent()).sdk == sdk


@pytest.mark.parametrize("sdk", ["boto3", "PynamoDB"])
def test_python_snippets_compile(sdk):
    for code in {fix.code for fix in fixes_in(sdk)}:
        compile(code, "snippet", "exec")


@pytest.mark.parametrize(
    ("mistake", "operation", "said"),
    [
        ("page", "Query", 'get_paginator("query")'),
        ("page", "Scan", 'get_paginator("scan")'),
        ("page", "ExecuteStatement", "NextToken"),
        ("unprocessed", "BatchGetItem", "UnprocessedKeys"),
        ("unprocessed", "BatchWriteItem", "batch_writer"),
        ("unprocessed", "DeleteMessageBatch", "sqs.delete_message_batch("),
        ("twice", "UpdateItem", "transact_write_items"),
        ("twice", "ExecuteTransaction", "execute_transaction(**request, ClientRequestToken"),
        ("dropped", "TransactWriteItems", "CancellationReasons"),
        ("stale", "GetItem", "get_item(**request, ConsistentRead=True)"),
    ],
)
def test_the_fix_fits_the_operation(mistake, operation, said):
    assert said in fix_for(mistake, operation, AGENTS["boto3"]).code


def test_an_index_is_not_told_to_read_consistently():
    fix = fix_for("stale", "Query", AGENTS["boto3"], is_of_index=True)
    assert re.match("A global index .* refuses `ConsistentRead`", fix.words)
    assert not fix.code
