import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storeengine.errors import ValidationError
from storeengine.expressions import Condition
from storeengine.expressions.partiql import parse_statement
from storeengine.expressions.tree import Path
from storeengine.items.values import parse_item
from tests.support.values import item_of, numbers, seeded, typed

texts = st.text(st.sampled_from("'\"?\\-/*\n\0 aé😀") | st.characters(codec="utf-8"), max_size=8)
names = texts.filter(bool)
values = st.recursive(
    st.one_of(
        st.builds(typed, st.none() | st.booleans() | texts | st.sets(texts, min_size=1, max_size=3)),
        st.fixed_dictionaries({"N": numbers()}),
        st.fixed_dictionaries({"NS": st.lists(numbers(), min_size=1, max_size=3, unique=True)}),
    ),
    lambda inner: (
        st.fixed_dictionaries({"L": st.lists(inner, max_size=3)})
        | st.fixed_dictionaries({"M": st.dictionaries(names, inner, max_size=3)})
    ),
    max_leaves=8,
)

STATEMENTS = [
    "SELECT a, b.c[0], \"d\" FROM t.i WHERE k IN [1, 2] AND (s >= 'x' OR NOT b IS NULL) ORDER BY k DESC",
    "SELECT * FROM t WHERE size(a) BETWEEN 1 AND ? OR begins_with(b['c'], 'x') AND attribute_type(a, 'N');",
    "INSERT INTO t VALUE {'k': -1.5e3, 'l': [true, null, {'m': ?}], 's': <<'a', 'b'>>}",
    "UPDATE t SET a = a + 1, l = list_append(l, [?]) SET s = set_add(s, <<1>>) REMOVE b.c WHERE k = 1",
    "DELETE FROM t WHERE k = 1 AND contains(s, ?) /* why */ RETURNING ALL OLD *",
    "EXISTS(SELECT * FROM t WHERE k = ? AND a IS NOT MISSING)",
]
PIECES = [re.findall(r"'[^']*'|\w+|<<|>>|\S", statement) for statement in STATEMENTS]
ODD_PIECES = ["\0", "`", "é", "٣", "''", '""', "1e999", "--", "/*", "if_not_exists", "LIKE", "9" * 50]


def quoted(text, mark):
    return mark + text.replace(mark, mark * 2) + mark


def printed(value):
    [(kind, content)] = value.items()
    match kind:
        case "S":
            return quoted(content, "'")
        case "NULL":
            return "NULL"
        case "SS" | "NS":
            return f"<<{','.join(printed({kind[0]: member}) for member in content)}>>"
        case "L":
            return f"[{','.join(map(printed, content))}]"
        case "M":
            members = (f"{printed({'S': name})}:{printed(member)}" for name, member in content.items())
            return f"{{{','.join(members)}}}"
    return str(content)


@seeded
@given(names, values)
def test_printed_names_and_values_are_read_back(name, value):
    item = parse_item({name: value})
    assert parse_statement(f"INSERT INTO t VALUE {printed({'M': {name: value}})}").item == item
    quoted_name = quoted(name, '"')
    comparison = parse_statement(f"DELETE FROM t WHERE {quoted_name}={printed(value)}").where
    assert (comparison.left, comparison.right.value) == (Path(name), item[name])


@pytest.mark.parametrize("rounds", [5_000, pytest.param(1_000_000, marks=pytest.mark.exhaustive)])
def test_a_mutated_statement_is_read_or_refused_as_invalid(rounds):
    chance = random.Random(rounds)
    spare = [piece for pieces in PIECES for piece in pieces] + ODD_PIECES
    item = item_of(k=1, a=2, b={"c": "xy"}, s={"x"}, l=[1])
    outcomes = Counter()
    for _ in range(rounds):
        pieces = list(chance.choice(PIECES))
        for _ in range(chance.randint(1, 2)):
            start = chance.randrange(len(pieces))
            pieces[start : start + chance.randint(0, 2)] = chance.choices(spare, k=chance.randint(0, 2))
        parameters = [
            typed(chance.choice([3, "x", b"x", [1], {1}, {"a": 1}])) for _ in range(pieces.count("?"))
        ]
        try:
            statement = parse_statement(" ".join(pieces), parameters)
            if hasattr(statement, "update"):
                statement.update.apply(item)
        except ValidationError:
            outcomes["refused"] += 1
            continue
        outcomes["read"] += 1
        if getattr(statement, "where", None):
            Condition(statement.where).matches(item)
    assert min(outcomes["read"], outcomes["refused"]) > rounds / 100
