import pytest

from console.data.tables.contexts import Contexts
from storeengine.errors import ValidationError

KEY = {"id": {"S": "k"}}


def test_the_order_of_sets_and_maps_does_not_count():
    contexts = Contexts("table", KEY)
    one = {"a": {"L": [{"SS": ["x", "y"]}]}, "b": {"NULL": True}}
    other = {"b": {"NULL": True}, "a": {"L": [{"SS": ["y", "x"]}]}}
    assert contexts.matches(contexts.of(one), other)


def test_different_items_have_different_contexts():
    one, two = {"N": "1"}, {"N": "2"}
    values = [one, {"S": "1"}, {"NS": ["1"]}, {"L": [one, two]}, {"L": [two, one]}, {"M": {"N": {"S": "1"}}}]
    items = [None, KEY, *({**KEY, "a": value} for value in values)]
    assert len({Contexts("table", KEY).of(item) for item in items}) == len(items)


def test_a_table_made_again_takes_no_old_context():
    with pytest.raises(ValidationError, match="another table"):
        Contexts("second", KEY).matches(Contexts("first", KEY).of(None), None)
