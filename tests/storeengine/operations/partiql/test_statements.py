"""PartiQL against the store in memory: many statements, and failures on cue."""

import random

import pytest

from storeengine.errors import OutcomeUnknownError, UnavailableError, ValidationError
from storeengine.expressions import Condition
from storeengine.expressions.partiql import parse_statement
from storeengine.operations.partiql.cursors import Cursor
from tests.support.dynamodb import key
from tests.support.values import item_of

ITEMS = [item_of(pk=pk, sk=sk, n=sk % 3) for pk in "abc" for sk in range(-1, 5)]


@pytest.fixture
async def filled(call):
    for item in ITEMS:
        await call("PutItem", TableName="sorted", Item=item)


async def every_page(call, **request):
    reply = await call("ExecuteStatement", **request)
    items = reply["Items"]
    while "NextToken" in reply:
        reply = await call("ExecuteStatement", **request, NextToken=reply["NextToken"])
        items += reply["Items"]
    return items


def any_condition(chance, depth):
    if depth:
        left, right = (any_condition(chance, chance.randrange(depth)) for _ in range(2))
        return f"{chance.choice(['', '', '', 'NOT'])}({left} {chance.choice(['AND', 'OR'])} {right})"
    low, high = sorted(chance.choices(range(-2, 6), k=2))
    comparator = chance.choice(["=", "<>", "<", "<=", ">", ">="])
    return chance.choice(
        [
            f"pk {comparator} 'b'",
            f"pk = '{chance.choice('abcd')}'",
            f"sk {comparator} {low}",
            f"{high} {comparator} sk",
            f"sk BETWEEN {low} AND {high}",
            f"sk IN [{high}, {low}]",
            f"sk IN [n, {low}]",
            f"n {comparator} 1",
        ]
    )


@pytest.mark.usefixtures("filled")
async def test_whatever_reads_are_chosen_the_pages_hold_each_match_once_and_in_order(call):
    chance = random.Random(1)
    served = 0
    for _ in range(500):
        pk_down, sk_down = chance.choices([False, True], k=2)
        text = (
            f"SELECT * FROM sorted WHERE pk IN ['c', 'a', 'd', 'b'] AND {any_condition(chance, 2)} "
            f"ORDER BY pk {'DESC' * pk_down}, sk {'DESC' * sk_down}"
        )
        expected = list(filter(Condition(parse_statement(text).where).matches, ITEMS))
        expected.sort(key=lambda item: int(item["sk"]["N"]), reverse=sk_down)
        expected.sort(key=lambda item: item["pk"]["S"], reverse=pk_down)
        try:
            found = await every_page(call, Statement=text, Limit=chance.randint(1, 8))
        except ValidationError as error:
            if "Overlapping conditions" not in error.message:
                raise
        else:
            assert found == expected, text
            served += 1
    assert served > 400


@pytest.mark.usefixtures("filled")
async def test_a_failure_after_some_reads_ends_the_page_and_loses_nothing(backend, call):
    text = "SELECT * FROM sorted WHERE pk IN ['a', 'b', 'c']"
    backend.failures[b"b"] = UnavailableError("down")
    first = await call("ExecuteStatement", Statement=text)
    with pytest.raises(UnavailableError):
        await call("ExecuteStatement", Statement=text, NextToken=first["NextToken"])
    backend.failures.clear()
    rest = await call("ExecuteStatement", Statement=text, NextToken=first["NextToken"])
    assert first["Items"] + rest["Items"] == ITEMS


async def test_several_queries_share_one_megabyte(call):
    for pk in "ab":
        for sk in range(3):
            await call("PutItem", TableName="sorted", Item=item_of(pk=pk, sk=sk, pad="x" * 300_000))
    reply = await call("ExecuteStatement", Statement="SELECT sk FROM sorted WHERE pk IN ['a', 'b']")
    assert (len(reply["Items"]), reply["LastEvaluatedKey"]) == (4, key("b", 0))


@pytest.mark.parametrize(
    "cursor", [Cursor(-1), Cursor(2), Cursor(0, key("z", 1)), Cursor(0, key("a")), Cursor(1, key("b", 1))]
)
async def test_a_well_made_token_that_points_outside_the_statement_is_refused(call, cursor):
    text = "SELECT * FROM sorted WHERE pk = 'a' OR pk = 'b' AND sk = 1"
    with pytest.raises(ValidationError, match="Invalid NextToken"):
        await call("ExecuteStatement", Statement=text, NextToken=cursor.to_token(text, []))


async def test_a_batch_fails_as_a_whole_only_if_it_is_safe_to_send_again(backend, call):
    inserts = [{"Statement": f"INSERT INTO simple VALUE {{'pk': '{pk}'}}"} for pk in "abc"]
    backend.failures = {b"a": UnavailableError("down"), b"b": OutcomeUnknownError("lost")}
    reply = await call("BatchExecuteStatement", Statements=inserts)
    assert [response.get("Error") for response in reply["Responses"]] == [
        {"Code": "InternalServerError", "Message": "down"},
        {"Code": "InternalServerError", "Message": "lost"},
        None,
    ]
    with pytest.raises(UnavailableError):
        await call("BatchExecuteStatement", Statements=inserts[:1])
