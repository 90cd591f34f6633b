"""Which writes to a global table were thrown away."""

import pytest

from console.lab.shakes.model.leavings import leavings_of
from console.traffic.model.descents import Descent, fates_of
from console.traffic.model.patterns import Part, Pattern
from console.traffic.model.steps import Change, Step, Stretch

KEY = {"pk": {"S": "a"}}


def descent(text):
    """`b2<a1` is Region b's write at time 2, which replaced Region a's of time 1."""
    rank, *base = ((int(one[1:]), one[0]) for one in text.split("<"))
    return Descent("Points", "group", KEY, rank, base[0] if base else None)


@pytest.mark.parametrize(
    ("writes", "fates"),
    [
        ("a1 b2<a1 a3<b2", "kept kept kept"),
        ("a1 a2<a1 b3", "discarded discarded kept"),
        ("a1 b2 a3<b2", "discarded kept kept"),
        ("a1 b1", "discarded kept"),
        ("a1<a0 b2<a0", "discarded kept"),
        ("a1 b2 c3<a1", "revived discarded kept"),
        ("a1 b4<a2 a3<a2", "unknown kept discarded"),
    ],
)
def test_a_write_is_kept_if_the_last_one_was_built_on_it(writes, fates):
    descents = [descent(one) for one in writes.split()]
    assert [fates_of(descents)[one.id] for one in descents] == fates.split()


def test_a_shake_misses_what_was_thrown_away():
    def counted(text, old, new):
        write, (old, new) = descent(text), (KEY | {"n": {"N": str(n)}} for n in (old, new))
        change = Change("Points", 1, KEY, old, new, ["n"], write.rank)
        return Step(text, 0, "p", text, changes=[change], descents=[write])

    steps = [counted("a1<a0", 0, 1), counted("b3<a0", 0, 1), counted("a2<a1", 1, 2)]
    (left,) = leavings_of(Stretch({"p": Pattern("UpdateItem", (Part("update", "Points"),))}, steps)).items
    assert (left.after["n"], left.additions) == ({"N": "1"}, {"n": 1})
