"""Keys with limits, against a valid request of every operation."""

import copy

import orjson
import pytest

from storeengine.errors import RequestError
from storeengine.operations.dispatch import OPERATIONS
from storeengine.wire import needs, permissions
from storeengine.wire.keys import Access, Limits
from storeengine.wire.sqs.dispatch import OPERATIONS as SQS_OPERATIONS
from tests.fuzz import corpus
from tests.fuzz.backend import WholeBackend
from tests.support.dynamodb import key
from tests.support.endpoint import Endpoint
from tests.support.signing import signed_headers

DENIED = "AccessDeniedException"
ITEM_WRITES = {"PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems"}
READ_VERBS = ("Get", "List", "Describe", "Query", "Scan", "BatchGet", "TransactGet")
NO_TABLE = {"ListTables", "ListGlobalTables", "ListStreams", "DescribeLimits", "DescribeEndpoints"}


@pytest.fixture
async def store():
    backend = WholeBackend()
    backend.requests = await corpus.prepare(backend.operations.call)
    backend.save()
    return backend


async def call(store, limits, operation, request):
    store.restore()
    body = orjson.dumps(request)
    headers = {"Host": "127.0.0.1", "X-Amz-Target": f"DynamoDB_20120810.{operation}"}
    endpoint = Endpoint({"KEY": "secret"}, store, limits=limits)
    return await endpoint.request(body, headers=signed_headers("http://127.0.0.1/", body, headers))


def least_access(operation, request):
    if "Execute" in operation:
        members = request.get("Statements") or request.get("TransactStatements") or [request]
        return Access.READ if all(one["Statement"].startswith("SELECT") for one in members) else Access.WRITE
    if operation in ITEM_WRITES:
        return Access.WRITE
    return Access.READ if operation.startswith(READ_VERBS) else Access.MANAGE


def test_every_operation_is_classified():
    assert set(OPERATIONS) == needs.CLASSIFIED


@pytest.mark.parametrize("access", [Access.READ, Access.WRITE])
async def test_a_key_does_what_its_access_allows_and_no_more(store, access):
    assert {operation for operation, _ in store.requests} == set(OPERATIONS)
    for operation, request in store.requests:
        unlimited = await call(store, None, operation, request)
        expected = DENIED if least_access(operation, request) > access else unlimited.code
        assert (await call(store, Limits(access), operation, request)).code == expected, request


async def test_a_key_for_other_tables_is_denied_whatever_names_a_table(store):
    for operation, request in store.requests:
        reply = await call(store, Limits(tables=frozenset({"other"})), operation, request)
        assert reply.code == ("" if operation in NO_TABLE else DENIED), (operation, request)
        assert operation not in NO_TABLE or b"sorted" not in reply.body


async def test_a_key_for_the_right_tables_is_served_like_any(store):
    for operation, request in store.requests:
        named = {*store.tables, "restored", "other", str(request.get("TableName"))}
        unlimited = await call(store, None, operation, request)
        limited = await call(store, Limits(tables=frozenset(named)), operation, request)
        assert limited.code == unlimited.code, (operation, limited.body)


ALLOWED = {"TableName": "simple", "Item": {"pk": {"S": "new"}}}
CLOSED = {"TableName": "sorted", "Item": key("new", 1)}
INSERTS = [
    {"Statement": "INSERT INTO simple VALUE {'pk': 'new'}"},
    {"Statement": "INSERT INTO \"sorted\" VALUE {'pk': 'new', 'sk': 1}"},
]
CHECK = {"TableName": "sorted", "Key": key("a", 1), "ConditionExpression": "attribute_exists(pk)"}
PUTS = {put["TableName"]: [{"PutRequest": {"Item": put["Item"]}}] for put in (ALLOWED, CLOSED)}


@pytest.mark.parametrize(
    ("operation", "body"),
    [
        ("BatchWriteItem", {"RequestItems": PUTS}),
        ("TransactWriteItems", {"TransactItems": [{"Put": ALLOWED}, {"Put": CLOSED}]}),
        ("TransactWriteItems", {"TransactItems": [{"Put": ALLOWED}, {"ConditionCheck": CHECK}]}),
        ("BatchExecuteStatement", {"Statements": INSERTS}),
        ("ExecuteTransaction", {"TransactStatements": INSERTS}),
        ("PutItem", CLOSED | {"TableName": "arn:aws:dynamodb:us-east-1:000000000000:table/sorted"}),
    ],
)
async def test_one_closed_table_refuses_the_whole_request(store, operation, body):
    before = copy.deepcopy(store.rows)
    reply = await call(store, Limits(tables=frozenset({"simple"})), operation, body)
    assert reply.code == DENIED
    assert "on the table sorted" in reply.body.decode()
    assert store.rows == before
    assert (await call(store, None, operation, body)).status == 200


@pytest.mark.parametrize("restore", ["RestoreTableFromBackup", "RestoreTableToPointInTime"])
async def test_a_restore_needs_both_tables(store, restore):
    request = next(request for operation, request in store.requests if operation == restore)
    for table in ("sorted", "restored"):
        reply = await call(store, Limits(tables=frozenset({table})), restore, request)
        assert reply.code == DENIED


async def test_lists_hold_only_the_keys_tables(store):
    reply = await call(store, Limits(tables=frozenset({"sorted", "absent"})), "ListTables", {"Limit": 5})
    assert reply.json == {"TableNames": ["sorted"]}


async def test_a_batch_still_reports_a_garbled_statement_in_its_place(store):
    statements = [corpus.GETS[1], {"Statement": "DELETE FORM simple"}]
    reply = await call(store, Limits(Access.READ), "BatchExecuteStatement", {"Statements": statements})
    assert ["Error" in response for response in reply.json["Responses"]] == [False, True]


async def test_an_unclassified_operation_is_denied(store, monkeypatch):
    monkeypatch.setitem(OPERATIONS, "DescribeSomethingNew", OPERATIONS["DescribeLimits"])
    assert (await call(store, None, "DescribeSomethingNew", {})).status == 200
    assert (await call(store, Limits(Access.WRITE), "DescribeSomethingNew", {})).code == DENIED


@pytest.mark.parametrize("junk", [None, 5, "x", [], [None], [[]], {}, {"x": None}])
async def test_a_malformed_request_is_an_error_of_the_client(store, junk):
    limits = Limits(tables=frozenset(store.tables))
    for operation, request in dict(store.requests).items():
        for broken in (junk, *(request | {name: junk} for name in request)):
            try:
                await permissions.check(limits, operation, broken)
            except RequestError as error:
                assert error.status == 400  # noqa: PT017


def allowed_of_sqs(limits):
    allowed = set()
    for operation in (*SQS_OPERATIONS, "SomethingNew"):
        try:
            permissions.check_sqs(limits, operation)
        except RequestError:
            continue
        allowed.add(operation)
    return allowed


def test_queues():
    reads = {operation for operation in SQS_OPERATIONS if operation.startswith(("Get", "List"))}
    messages = {operation for operation in SQS_OPERATIONS if "Message" in operation}
    assert allowed_of_sqs(Limits(Access.READ)) == reads
    assert allowed_of_sqs(Limits(Access.WRITE)) == reads | messages | {"PurgeQueue"}
    assert allowed_of_sqs(Limits(tables=frozenset({"simple"}))) == set()
