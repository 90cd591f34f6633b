import pytest

from console.traffic.model import sorting, wording
from storeengine.capacity.limits import Direction


def key(partition, sort="PROFILE"):
    return {"PK": {"S": partition}, "SK": {"S": sort}}


async def test_placeholders_order_and_front_end_make_no_difference(traffic):
    values = {":a": {"S": "USER#1"}, ":b": {"S": "ORDER#"}, ":c": {"N": "5"}}
    await traffic.send(
        "Query",
        TableName="Shop",
        KeyConditionExpression="PK = :a AND begins_with(SK, :b)",
        FilterExpression="price > :c AND colour IN (:a, :b)",
        ExpressionAttributeValues=values,
    )
    await traffic.send(
        "Query",
        TableName="Shop",
        KeyConditionExpression="(begins_with(#1, :b) AND #0 = :a)",
        FilterExpression="(colour IN (:a)) and :c < #p",
        ExpressionAttributeNames={"#0": "PK", "#1": "SK", "#p": "price"},
        ExpressionAttributeValues=values | {":a": {"S": "USER#bob@example.com"}},
    )
    await traffic.send(
        "ExecuteStatement",
        Statement="SELECT * FROM Shop WHERE PK = 'USER#2' AND begins_with(SK, 'ORDER#') "
        "AND price > 7 AND colour IN ['red']",
    )
    statement, query = traffic.patterns
    assert (statement.counts.calls, query.counts.calls) == (1, 2)
    assert statement.pattern.parts == query.pattern.parts
    (part,) = query.pattern.parts
    assert part.key_in_words == "PK = USER#{} AND begins_with(SK, ORDER#)"
    assert part.filter == "colour IN ({}) AND price > {}"


async def test_ids_in_paths_are_values(traffic):
    for number in range(3):
        await traffic.send(
            "UpdateItem",
            TableName="Shop",
            Key=key(f"USER#{number}"),
            UpdateExpression=f"ADD visits :one REMOVE seen.#day, trail[{number}]",
            ExpressionAttributeNames={"#day": f"2027-01-0{number}"},
            ExpressionAttributeValues={":one": {"N": "1"}},
        )
    (seen,) = traffic.patterns
    assert seen.pattern.parts[0].update == "REMOVE seen.{}, trail[{}] ADD visits {}"


async def test_one_loops_batches_are_one_pattern_that_counts_its_parts(traffic):
    for kinds in (["USER"], ["USER", "ORDER", "ORDER"], ["ORDER"]):
        puts = [{"PutRequest": {"Item": key(f"{kind}#{number}")}} for number, kind in enumerate(kinds)]
        await traffic.send("BatchWriteItem", RequestItems={"Shop": puts})
    (seen,) = traffic.patterns
    assert [part.key[0][2] for part in seen.pattern.parts] == ["ORDER#{}", "USER#{}"]
    assert (seen.counts.calls, seen.counts.parts, seen.counts.total(Direction.WRITE)) == (3, [3, 2], 5)


async def test_tenants_that_look_like_labels_are_found_by_their_number(traffic):
    for number in range(200):
        tenant = "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")
        await traffic.send("GetItem", TableName="Shop", Key=key(f"{tenant}#{number}"))
    await traffic.send("GetItem", TableName="Shop", Key=key("USER#1"))
    found = {seen.pattern.parts[0].key[0][2]: seen.counts.calls for seen in traffic.patterns}
    assert found == {"USER#{}": 1, "{}#{}": 200}


async def test_patterns_are_bounded_and_every_call_is_still_counted(traffic, monkeypatch):
    monkeypatch.setattr(sorting, "MAX_PATTERNS_OF_TABLE", 5)
    for number in range(50):
        await traffic.send("GetItem", TableName="Shop", Key=key("A#1"), ProjectionExpression=f"field{number}")
    calls = [(seen.pattern.parts[0].is_other, seen.counts.calls) for seen in traffic.patterns]
    assert sorted(calls) == [(False, 1)] * 5 + [(True, 45)]


async def test_a_failed_condition_is_billed_apart_from_what_replies_report(traffic):
    for _ in range(3):
        await traffic.send(
            "PutItem", TableName="Shop", Item=key("A#1"), ConditionExpression="attribute_not_exists(PK)"
        )
    (seen,) = traffic.patterns
    assert seen.counts.errors == {"ConditionalCheckFailedException": 2}
    assert (seen.counts.total(Direction.WRITE), seen.counts.total(Direction.WRITE, failed=True)) == (1, 2)


async def test_a_map_that_is_keyed_by_names_is_one_pattern(traffic):
    for number in range(200):
        await traffic.send(
            "UpdateItem",
            TableName="Shop",
            Key=key("POLL#1"),
            UpdateExpression="SET votes.#voter.choice = :one, totals.votes = :one",
            ConditionExpression="attribute_not_exists(votes.#voter)",
            ExpressionAttributeNames={"#voter": "".join(chr(ord("a") + int(digit)) for digit in str(number))},
            ExpressionAttributeValues={":one": {"N": "1"}},
        )
    (seen,) = traffic.patterns
    (part,) = seen.pattern.parts
    assert part.update == "SET totals.votes = {}, votes.{}.choice = {}"
    assert part.condition == "attribute_not_exists(votes.{})"


async def test_names_with_digits_and_the_fields_of_a_wide_map_are_kept(traffic):
    paths = ["sha256", "e2eTestId1", "address_line_1", *(f"options.field{number}" for number in range(50))]
    await traffic.send("GetItem", TableName="Shop", Key=key("A#1"), ProjectionExpression=",".join(paths))
    assert traffic.patterns[0].pattern.parts[0].projection == tuple(sorted(paths))


@pytest.mark.parametrize(
    "expression",
    ["NOT " * 290 + "#n = :v", " OR ".join(f"#n.#n.#n.a{number} = :v" for number in range(99))],
    ids=["deep", "long"],
)
async def test_the_largest_expressions_have_a_pattern_of_bounded_size(traffic, expression):
    await traffic.send(
        "Scan",
        TableName="Shop",
        FilterExpression=expression,
        ExpressionAttributeNames={"#n": "n" * 60},
        ExpressionAttributeValues={":v": {"N": "1"}},
    )
    assert 1000 < len(traffic.patterns[0].pattern.parts[0].filter) <= wording.MAX_CHARACTERS


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (
            "SELECT * FROM Shop WHERE PK = 'U#1' AND SK > 'A#1' AND SK < 'A#9'",
            "PK = U#{} AND SK BETWEEN A#{}",
        ),
        ("SELECT * FROM Shop WHERE PK = 'U#1' AND SK <> 'A#1'", "PK = U#{} SK <> {}"),
        (
            "INSERT INTO Shop VALUE {'PK': 'U#1', 'SK': 'A#1'}",
            "PK = U#{} AND SK = A#{} attribute_not_exists(PK)",
        ),
        (
            "UPDATE Shop SET n = n + 1 WHERE PK = 'U#1' AND SK = 'A#1' AND v = 3",
            "PK = U#{} AND SK = A#{} SET n = n + {} attribute_exists(PK) AND v = {}",
        ),
    ],
)
async def test_a_statement_is_shown_as_what_it_does(traffic, statement, words):
    await traffic.send("ExecuteStatement", Statement=statement)
    (part,) = traffic.patterns[0].pattern.parts
    assert " ".join(filter(None, [part.key_in_words, part.filter, part.update, part.condition])) == words


async def test_legacy_parameters_are_the_expressions_that_they_mean(traffic):
    one = {"N": "1"}
    legacy = {
        "AttributeUpdates": {"n": {"Action": "ADD", "Value": one}},
        "Expected": {"v": {"Exists": False}},
    }
    modern = {
        "UpdateExpression": "ADD n :one",
        "ConditionExpression": "attribute_not_exists(v)",
        "ExpressionAttributeValues": {":one": one},
    }
    for members in (legacy, modern):
        await traffic.send("UpdateItem", TableName="Shop", Key=key("A#1"), **members)
    assert [seen.counts.calls for seen in traffic.patterns] == [2]


async def test_alternatives_that_differ_only_in_values_are_shown_once(traffic):
    for number in (1, 2, 3):
        await traffic.send(
            "Scan",
            TableName="Shop",
            FilterExpression=" OR ".join(["(kind = :v AND version = :v)"] * number),
            ExpressionAttributeValues={":v": {"N": "1"}},
        )
    (seen,) = traffic.patterns
    assert seen.pattern.parts[0].filter == "kind = {} AND version = {}"
