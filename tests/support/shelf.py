"""A table, and a Query of it, whose values are hard to quote."""

from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.dynamodb import table_request
from tests.support.sandboxes import sandbox
from tests.support.tables import EVERY_TYPE

AWKWARD = 'it\'s "$(echo no)" `x` ${y} {0} \\n\r\n\0\u2028\u202e </pre> é\N{GRINNING FACE}'


@contextmanager
def awkward_shelf(cluster):
    """Five items that take two pages. `query()` finds those `wanted`, if its values arrive exactly."""
    values = {**EVERY_TYPE, AWKWARD: {"S": AWKWARD}, "B": {"M": {"B": {"S": "text"}}}}

    def query(*, without=()):
        chosen = list(enumerate((name, value) for name, value in values.items() if name not in without))
        return {
            "KeyConditionExpression": "pk = :pk",
            "FilterExpression": "\nAND ".join(f"#n{place} = :v{place}" for place, _ in chosen),
            "ProjectionExpression": "sk",
            "ExpressionAttributeNames": {f"#n{place}": name for place, (name, _) in chosen},
            "ExpressionAttributeValues": {":pk": {"S": AWKWARD}}
            | {f":v{place}": value for place, (_, value) in chosen},
            "ScanIndexForward": False,
            "ConsistentRead": True,
        }

    with sandbox(cluster) as inside:
        assert inside.rest("POST", "tables/", table_request("-shelf", pk="S", sk="N"))[0] == 201
        for number in range(5):
            item = {"pk": {"S": AWKWARD}, "sk": {"N": str(number)}, "padding": {"S": "x" * 350_000}}
            item |= {} if number == 2 else values
            assert inside.rest("POST", "tables/-shelf/put/", {"Item": item})[0] == 200
        assert "LastEvaluatedKey" in inside.rest("POST", "tables/-shelf/query/", query())[1]
        wanted = [{"sk": {"N": number}} for number in "4310"]
        yield SimpleNamespace(cluster=inside, query=query, wanted=wanted)
