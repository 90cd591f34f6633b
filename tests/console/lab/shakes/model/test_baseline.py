import json
import random
from decimal import Decimal

import pytest
from boto3.dynamodb.types import TypeSerializer

from console.lab.shakes.model.baseline import Baseline
from console.lab.shakes.model.leavings import Leavings, Left, leavings_of, unsettled
from console.traffic.model.patterns import Part, Pattern
from console.traffic.model.steps import Change, Step, Stretch
from console.traffic.model.touches import digest_of


def typed(item):
    return TypeSerializer().serialize(item)["M"]


def left(*items, messages=()):
    rows = [Left("Shop", typed({"pk": item["pk"]}), None, typed(item)) for item in items]
    return Leavings(rows, [("mail", body) for body in messages])


def differences(make, **changed):
    """`make` gives what a run leaves, from its own chance."""
    baseline = Baseline([make(random.Random(seed)) for seed in range(8)])
    for seed in range(8, 20):
        assert baseline.differences(make(random.Random(seed))) == []
    found = baseline.differences(make(random.Random(99), **changed))
    return [(one.item, one.attribute, one.clean, one.shaken) for one in found]


def uid(chance):
    return f"{chance.getrandbits(64):016x}"


def test_items_with_made_up_keys_are_compared_as_a_kind():
    def make(chance, totals=(5, 7, 7)):
        return left(
            *({"pk": f"ORDER#{uid(chance)}", "at": chance.getrandbits(40), "total": n} for n in totals)
        )

    assert differences(make, totals=(5, 7)) == [("pk = ORDER#{}", "", "3 items", "2 items")]
    assert differences(make, totals=(7, 5, 14)) == [("pk = ORDER#{}", "total", "7", "14")]


def test_a_made_up_part_does_not_hide_the_rest_of_a_map_or_of_json():
    def make(chance, votes=2, total=30):
        receipt = json.dumps({"id": uid(chance), "total": total})
        return left({"pk": "a", "votes": {uid(chance): 1 for _ in range(votes)}, "receipt": receipt})

    assert differences(make, votes=3) == [('pk = "a"', "votes.*", "[1, 1]", "[1, 1, 1]")]
    assert differences(make, total=31) == [('pk = "a"', "receipt.total", "30", "31")]


def test_a_list_of_made_up_values_is_compared_by_its_length():
    def make(chance, length=2):
        return left({"pk": "a", "ids": [uid(chance) for _ in range(length)]})

    assert differences(make, length=3) == [('pk = "a"', "ids[]", "2 values", "3 values")]


def test_order_counts_only_where_clean_runs_agree_on_it():
    def make(chance, steps=("new", "paid")):
        return left({"pk": "a", "steps": list(steps), "scanned": chance.sample(range(6), 6)})

    assert differences(make, steps=("paid", "new")) == [
        ('pk = "a"', "steps[]", '["new", "paid"]', '["paid", "new"]')
    ]


def test_a_counter_with_random_shards_is_compared_by_its_sum():
    def make(chance, hits=12):
        shards = [chance.randrange(6) for _ in range(hits)]
        return left(*({"pk": f"HITS#{shard}", "n": shards.count(shard)} for shard in set(shards)))

    assert differences(make, hits=13) == [("pk = HITS#{}", "n", "12 in all", "13 in all")]


def test_the_last_digits_of_a_float_are_not_compared_but_those_of_an_integer_are():
    def make(chance, share=0.1 + 0.2 + 0.3, big=10**30):
        return left({"pk": "a", "share": Decimal(repr(share)), "big": big})

    assert differences(make, share=0.3 + 0.2 + 0.1) == []
    assert [attribute for _, attribute, _, _ in differences(make, big=10**30 + 1)] == ["big"]


@pytest.mark.parametrize(
    "text", ["{", "[" * 100_000, "[1e999999999999999999999]", "[NaN]", '{"\\ud800": "\\ud800"}']
)
def test_text_that_only_looks_like_json_is_compared_too(text):
    [found] = differences(lambda chance, note="plain": left({"pk": "a", "note": note}), note=text)[:1]
    assert found[1].startswith("note")
    json.dumps(found, ensure_ascii=False).encode()


def test_a_message_may_be_left_twice_but_not_be_missing_or_wrong():
    def make(chance, totals=(1, 2)):
        return left(messages=[json.dumps({"id": uid(chance), "total": total}) for total in totals])

    assert differences(make, totals=(1, 2, 2)) == []
    assert differences(make, totals=(1,)) == [("", "", "2 messages", "1 message")]
    assert differences(make, totals=(1, 3)) == [("", "body.total", "2", "3")]


def trail(*steps):
    pattern = Pattern("SendMessage", (Part("call", queue="mail"),))
    made = [
        Step(str(number), number, "p", **{"call": str(number), **one}) for number, one in enumerate(steps)
    ]
    return Stretch({"p": pattern}, made)


def change(old, new):
    old, new = (None if n is None else typed({"pk": "a", "n": n}) for n in (old, new))
    return {"changes": [Change("Shop", 1, typed({"pk": "a"}), old, new)]}


def test_the_last_value_does_not_depend_on_the_order_of_replies():
    [item] = leavings_of(trail(change(2, 3), change(None, 1), change(1, 2))).items
    assert (item.before, item.after["n"]) == (None, {"N": "3"})
    assert leavings_of(trail(change(None, 1), change(1, None))).items == []


def test_messages_count_by_call_until_they_are_received():
    again = {"call": "x", "sent": ["b"]}
    steps = [{"sent": ["a"]}, again, again, {"sent": ["b"]}, {"received": [("r", digest_of(b"a"))]}]
    assert leavings_of(trail(*steps)).messages == [("mail", "b"), ("mail", "b")]
    assert unsettled(trail(*steps).steps) == 2
    assert unsettled(trail(*steps, {"deleted": ["r"]}).steps) == 1
