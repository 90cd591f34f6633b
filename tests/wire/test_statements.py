"""ExecuteStatement, BatchExecuteStatement and ExecuteTransaction on the real cluster."""

import uuid
from decimal import Decimal

import pytest

from tests.support.dynamodb import index, key, puts
from tests.support.refusals import refused
from tests.support.values import item_of, typed
from tests.support.waiting import wait_for

ALL_OLD = {"ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
TOTAL = {"ReturnConsumedCapacity": "TOTAL"}


@pytest.fixture
def member(table, partition):
    """A statement in which `$T` is the table and `$P` the test's partition."""

    def make(text, *parameters, **members):
        statement = text.replace("$T", f'"{table}"').replace("$P", f"'{partition}'")
        values = {"Parameters": [typed(each) for each in parameters]} if parameters else {}
        return {"Statement": statement, **values, **members}

    return make


@pytest.fixture
def run(client, member):
    return lambda *text, **members: client.execute_statement(**member(*text, ConsistentRead=True, **members))


@pytest.fixture
def stored(run):
    return lambda: run("SELECT sk, n FROM $T WHERE pk = $P")["Items"]


@pytest.fixture
def three(client, table, partition):
    items = [item_of(pk=partition, sk=sk, n=sk) for sk in (1, 2, 3)]
    client.batch_write_item(RequestItems={table: puts(*items)})
    return [item_of(sk=sk, n=sk) for sk in (1, 2, 3)]


@pytest.fixture(scope="module")
def indexed(client, make_table):
    name = make_table(
        pk="S",
        sk="N",
        LocalSecondaryIndexes=[index("local", "KEYS_ONLY", pk="S", rank="N")],
        GlobalSecondaryIndexes=[index("global", "KEYS_ONLY", colour="S")],
    )
    items = [item_of(pk="p", sk=sk, rank=-sk, colour="red", note=f"n{sk}") for sk in (1, 2, 3)]
    client.batch_write_item(RequestItems={name: puts(*items, key("sparse", 1))})
    wait_for(lambda: client.scan(TableName=name, IndexName="global")["Count"] == 3)
    return name


def pages(run, text, **members):
    replies = [run(text, **members)]
    while "NextToken" in replies[-1]:
        replies.append(run(text, **members, NextToken=replies[-1]["NextToken"]))
    return replies


def test_an_insert_stores_every_type_and_never_overwrites(client, table, partition, run):
    text = "INSERT INTO $T VALUE {'pk': $P, 'sk': 1, 'a\0': ['it''s', NULL, {'b': TRUE}], 's': <<2>>, 'b': ?}"
    assert run(text, Parameters=[{"B": b"\x80"}])["Items"] == []
    with refused("DuplicateItemException", "Duplicate primary key exists in table"):
        run(text, "other")
    item = client.get_item(TableName=table, Key=key(partition, 1), ConsistentRead=True)["Item"]
    assert item.pop("b") == {"B": b"\x80"}
    assert item == item_of(pk=partition, sk=1, s={2}, **{"a\0": ["it's", None, {"b": True}]})


def test_an_update_computes_exactly_and_returns_what_is_asked(run, partition):
    run("INSERT INTO $T VALUE {'pk': $P, 'sk': 1, 'n': 0.3, 's': <<5>>, 'l': [1], 'x': 1}")
    change = "SET n = n - 0.1, s = set_add(s, <<5.0>>) SET l = list_append(l, ?) REMOVE x"
    reply = run(f"UPDATE $T {change} WHERE pk = $P AND sk = 1 RETURNING ALL NEW *", [2])
    assert reply["Items"] == [item_of(pk=partition, sk=1, n=Decimal("0.2"), s={5}, l=[1, 2])]
    target = "WHERE sk = 1 AND pk = $P RETURNING MODIFIED"
    assert run(f"UPDATE $T SET l[1] = 3 {target} OLD *")["Items"] == [item_of(l=[2])]
    assert run(f"UPDATE $T SET s = set_delete(s, <<5>>) {target} NEW *")["Items"] == []


def test_an_update_needs_its_item_and_its_condition(run, three, stored):
    with refused("ConditionalCheckFailedException"):
        run("UPDATE $T SET n = 0 WHERE pk = $P AND sk = 4")
    with refused("ConditionalCheckFailedException") as reply:
        run("UPDATE $T SET n = 0 WHERE pk = $P AND sk = 2 AND n > 2", **ALL_OLD)
    assert reply["Item"]["n"] == typed(2)
    assert stored() == three


def test_a_delete_fails_its_condition_only_if_the_item_is_there(run, partition, three, stored):
    text = "DELETE FROM $T WHERE pk = $P AND sk = ? AND n = 1 RETURNING ALL OLD *"
    assert run(text, 4)["Items"] == []
    with refused("ConditionalCheckFailedException"):
        run(text, 2)
    assert run(text, 1)["Items"] == [item_of(pk=partition, sk=1, n=1)]
    assert stored() == three[1:]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("DELETE FROM $T", "mandatory equality on all key attributes"),
        ("DELETE FROM $T WHERE pk = $P AND sk > 0", "mandatory equality on all key attributes"),
        ("DELETE FROM $T WHERE pk = $P AND sk = 1 OR n = 1", "mandatory equality on all key attributes"),
        ("DELETE FROM $T WHERE pk = $P AND sk = '1'", "data type in table's schema: Key sk"),
        ("UPDATE $T SET sk = 2 WHERE pk = $P AND sk = 1", "Cannot update attribute sk"),
        ("INSERT INTO $T VALUE {'pk': $P}", "Missing the key sk in the item"),
        ("EXISTS(SELECT * FROM $T WHERE pk = $P AND sk = 1 AND n = 1)", "only be used in ExecuteTransaction"),
        ("SELECT * FROM $T WHERE pk = 1", "data type in table's schema: Key pk"),
        ("SELECT * FROM $T ORDER BY sk", "Must have WHERE clause"),
        ("SELECT * FROM $T WHERE n = 1 ORDER BY sk", "non-optional hash key condition"),
        ("SELECT * FROM $T WHERE pk = $P ORDER BY n", "Variable reference n in ORDER BY"),
        ("SELECT * FROM $T WHERE pk IN ['a', 'b'] ORDER BY sk", "Must have hash key in ORDER BY"),
        ("SELECT * FROM $T WHERE pk = $P AND (sk > 1 OR sk > 2)", "Overlapping conditions"),
        (f"SELECT * FROM $T WHERE pk IN {[str(n) for n in range(51)]}", "Too many decomposed read"),
        (f"SELECT * FROM $T WHERE pk = $P{' AND sk IN [1, 2]' * 99}", "Too many decomposed read"),
        ("SELECT * FROM $T.absent", "The table does not have the specified index"),
    ],
    ids=lambda text: text[:50],
)
def test_a_statement_that_does_not_fit_the_table_is_refused(run, text, words):
    with refused("ValidationException", words):
        run(text)


@pytest.mark.usefixtures("three")
@pytest.mark.parametrize(
    ("where", "found", "units"),
    [
        ("pk = $P AND sk = 2 AND n = 0", [], 1),
        ("pk = $P AND sk > 1 AND sk < 1", [], 1),
        ("pk = $P AND sk IN [3, 1, 9]", [1, 3], 3),
        ("pk = $P AND (sk < 2 OR sk > 2) ORDER BY sk DESC", [3, 1], 2),
        ("pk = 'absent' OR pk = $P AND n <> 2", [1, 3], 2),
    ],
)
def test_a_select_pays_for_each_get_or_query(run, where, found, units):
    reply = run(f"SELECT n FROM $T WHERE {where}", **TOTAL)
    assert reply["Items"] == [item_of(n=n) for n in found]
    assert reply["ConsumedCapacity"]["CapacityUnits"] == units


@pytest.mark.usefixtures("three")
def test_limit_counts_items_before_the_filter(run, partition):
    replies = pages(run, "SELECT n FROM $T WHERE pk = $P AND n > 1", Limit=1)
    assert [reply["Items"] for reply in replies] == [[], [item_of(n=2)], [item_of(n=3)], []]
    assert replies[0]["LastEvaluatedKey"] == key(partition, 1)


@pytest.mark.usefixtures("three")
def test_a_token_serves_only_its_own_statement(run, partition):
    text = "SELECT * FROM $T WHERE pk = ?"
    token = run(text, partition, Limit=1)["NextToken"]
    assert len(run(text, partition, NextToken=token)["Items"]) == 2
    with refused("ValidationException", "NextToken does not match request"):
        run(text, "other", NextToken=token)
    for damaged in (token[:-4], token[4:], token.swapcase(), "é"):
        with refused("ValidationException", "Invalid NextToken"):
            run(text, partition, NextToken=damaged)


def test_a_select_without_a_partition_scans(run, indexed):
    replies = pages(run, f"SELECT pk FROM \"{indexed}\" WHERE note IS MISSING OR pk = 'none'", Limit=3)
    assert [item for reply in replies for item in reply["Items"]] == [key("sparse")]


@pytest.mark.parametrize("where", ["", "WHERE colour = 'red'"])
def test_a_global_index_is_paged_through_its_ties(client, indexed, where):
    text = f'SELECT * FROM "{indexed}"."global" {where}'
    replies = pages(lambda text, **more: client.execute_statement(Statement=text, **more), text, Limit=1)
    found = [item for reply in replies for item in reply["Items"]]
    assert found == [item_of(pk="p", sk=sk, colour="red") for sk in (1, 2, 3)]


def test_only_a_local_index_fetches_and_reads_consistently(client, run, indexed):
    reply = run(f'SELECT note FROM "{indexed}"."local" WHERE pk = \'p\' AND rank < -1 ORDER BY rank')
    assert reply["Items"] == [item_of(note="n3"), item_of(note="n2")]
    with refused("ValidationException", "Strongly consistent read is not supported"):
        run(f'SELECT * FROM "{indexed}"."global"')
    with refused("ValidationException", "does not project [note]"):
        client.execute_statement(Statement=f'SELECT note FROM "{indexed}"."global"')


def test_each_write_of_a_batch_has_its_own_outcome(client, member, three, stored):
    statements = [
        member("INSERT INTO $T VALUE {'pk': $P, 'sk': 1}"),
        member("UPDATE $T SET n = 0 WHERE pk = $P AND sk = 2 AND n = 0", **ALL_OLD),
        member("DELETE FROM $T WHERE pk = $P AND sk = 3 RETURNING ALL OLD *"),
        member("INSERT INTO $T VALUE {'pk': $P, 'sk': 4, 's': ?}", Parameters=[{"SS": []}]),
        member("DELETE FROM absent WHERE pk = $P"),
        member("DROP TABLE $T"),
    ]
    responses = client.batch_execute_statement(Statements=statements)["Responses"]
    assert [response.get("Error", {}).get("Code") for response in responses] == [
        "DuplicateItem",
        "ConditionalCheckFailed",
        None,
        "ValidationError",
        "ResourceNotFound",
        "ValidationError",
    ]
    assert (responses[1]["Error"]["Item"]["n"], responses[2]["Item"]["n"]) == (typed(2), typed(3))
    assert stored() == three[:2]


@pytest.mark.usefixtures("three")
def test_each_read_of_a_batch_is_one_get(client, table, member):
    text = "SELECT n FROM $T WHERE pk = $P AND sk = ?"
    statements = [member(text, 1, ConsistentRead=True), member(text, 5), member(text, 4)]
    reply = client.batch_execute_statement(Statements=[*statements, member("SELECT * FROM $T")], **TOTAL)
    *served, scan = reply["Responses"]
    assert served == [{"TableName": table, "Item": item_of(n=1)}, {"TableName": table}, {"TableName": table}]
    assert "must specify the primary key" in scan["Error"]["Message"]
    assert reply["ConsumedCapacity"] == [{"TableName": table, "CapacityUnits": 2}]


@pytest.mark.parametrize(
    ("others", "batch_words", "transaction_words"),
    [
        (["SELECT * FROM $T WHERE pk = $P AND sk = 2"], "Read and write requests", "both read and write"),
        (["DELETE FROM $T WHERE pk = $P AND sk = 1.0"], "contains duplicates", "multiple operations"),
        (["DELETE FROM $T"] * 100, "less than or equal to 25", "less than or equal to 100"),
    ],
)
def test_a_faulty_group_writes_nothing(client, member, stored, others, batch_words, transaction_words):
    statements = [member(text) for text in ["INSERT INTO $T VALUE {'pk': $P, 'sk': 1}", *others]]
    with refused("ValidationException", batch_words):
        client.batch_execute_statement(Statements=statements)
    with refused("ValidationException", transaction_words):
        client.execute_transaction(TransactStatements=statements)
    assert stored() == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("DELETE FROM $T WHERE pk = $P AND sk = 1 RETURNING ALL OLD *", "[0]: RETURNING clause"),
        ("EXISTS(SELECT * FROM $T WHERE pk = $P AND sk = 1)", "with additional condition"),
        ("SELECT * FROM $T WHERE pk = $P", "must specify the primary key"),
        ("SELECT * FROM $T.any WHERE pk = $P", "Reads on indices"),
    ],
)
def test_a_transaction_refuses_what_it_cannot_carry(client, member, text, words):
    with refused("ValidationException", words):
        client.execute_transaction(TransactStatements=[member(text)])


def test_a_cancelled_transaction_gives_each_reason(client, member, three, stored):
    statements = [
        member("DELETE FROM $T WHERE pk = $P AND sk = 1"),
        member("INSERT INTO $T VALUE {'pk': $P, 'sk': 2}"),
        member("EXISTS(SELECT * FROM $T WHERE pk = $P AND sk = 3 AND n IS MISSING)", **ALL_OLD),
        member("EXISTS(SELECT * FROM $T WHERE pk = $P AND sk = 4 AND n IS MISSING)"),
    ]
    codes = "[None, DuplicateItem, ConditionalCheckFailed, ConditionalCheckFailed]"
    with refused("TransactionCanceledException", codes) as reply:
        client.execute_transaction(TransactStatements=statements)
    assert reply["CancellationReasons"][2]["Item"]["n"] == typed(3)
    assert stored() == three


@pytest.mark.usefixtures("three")
def test_a_transaction_happens_once_for_its_token_and_is_read_together(client, member):
    statements = [
        member("UPDATE $T SET n = n + 10 WHERE pk = $P AND sk = 1"),
        member("EXISTS(SELECT * FROM $T WHERE pk = $P AND sk = 2 AND n = 2)"),
    ]
    request = {"TransactStatements": statements, "ClientRequestToken": str(uuid.uuid4()), **TOTAL}
    assert client.execute_transaction(**request)["ConsumedCapacity"][0]["CapacityUnits"] == 4
    client.execute_transaction(**request)
    reads = [member("SELECT n FROM $T WHERE pk = $P AND sk = ?", sk) for sk in (1, 2, 4)]
    responses = client.execute_transaction(TransactStatements=reads)["Responses"]
    assert responses == [{"Item": item_of(n=11)}, {"Item": item_of(n=2)}, {}]
