"""The order in which queues are read, and what becomes of one that goes meanwhile."""

from itertools import permutations

import pytest

from console.archive import queues
from console.archive.parts import Withdrawal
from console.queues import entries
from storeengine.errors import StaleSchemaError
from storeengine.queues.definitions import DeadLetterPolicy, QueueSettings

pytestmark = pytest.mark.django_db


def create(name, dead_letters=None):
    entries.create(name, QueueSettings(dead_letters=dead_letters and DeadLetterPolicy(dead_letters)), {})


@pytest.fixture
def names_for_messages(monkeypatch):
    monkeypatch.setattr(queues, "_messages", lambda head, range_count, early: [head.name])


def test_a_chain_of_dead_letter_queues_is_read_up_and_then_down(names_for_messages):
    create("work", "retry")
    create("retry", "dead")
    create("dead")
    for heads in permutations(queues.heads(())):
        assert list(queues.contents(heads, 4)) == ["dead", "retry", "work", "retry", "dead"]


def test_a_circle_of_them_ends(names_for_messages):
    create("a", "b")
    create("b", "a")
    assert sorted(queues.contents(queues.heads(()), 4)) == ["a", "a", "b", "b"]


@pytest.mark.parametrize("is_purged", [True, False])
def test_a_queue_that_is_made_again_is_withdrawn_and_a_purged_one_is_not(monkeypatch, is_purged):
    def refuse(*arguments):
        raise StaleSchemaError("It is gone.")

    monkeypatch.setattr(queues, "patiently", refuse)
    create("work")
    (head,) = queues.heads(())
    entries.abandon("work", keep_queue=is_purged)
    create("work")
    assert list(queues.contents([head], 4)) == ([] if is_purged else [Withdrawal(head.id)])
