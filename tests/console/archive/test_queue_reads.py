"""What becomes of a queue that goes while it is read."""

import pytest

from console.archive import queues
from console.archive.parts import Withdrawal
from console.cluster.catalog.queues import entries
from storeengine.errors import StaleSchemaError
from storeengine.leader.cuts.service import Cut
from storeengine.nodes.records import LOG_START
from storeengine.queues.definitions import QueueSettings

pytestmark = pytest.mark.django_db


def create(name):
    entries.create(name, QueueSettings(), {})


@pytest.mark.parametrize("is_purged", [True, False])
def test_a_queue_that_is_made_again_is_withdrawn_and_a_purged_one_is_not(monkeypatch, is_purged):
    def refuse(*arguments):
        raise StaleSchemaError("It is gone.")

    monkeypatch.setattr(queues, "patiently", refuse)
    create("work")
    (head,) = queues.heads(())
    entries.abandon("work", keep_queue=is_purged)
    create("work")
    assert list(queues.contents(head, Cut(b"", [LOG_START] * 4))) == (
        [] if is_purged else [Withdrawal(head.id)]
    )
