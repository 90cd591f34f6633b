"""Clients on threads that keep working while a test breaks the cluster."""

import random
import threading
from collections import Counter
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError

from tests.support.waiting import wait_for

_EXPECTED = {
    "InternalServerError",
    "ServiceUnavailable",
    "TransactionCanceledException",
    "TransactionConflictException",
    "TransactionInProgressException",
}


class Crowd:
    def __init__(self):
        self.done = Counter()
        self.stopping = threading.Event()
        self.surprises = []

    def wait_for_progress(self, calls=10):
        before = self.done.copy()
        wait_for(
            lambda: self.surprises or all(self.done[work] >= before[work] + calls for work in before), 120
        )

    def repeat(self, work, client, seed):
        chance = random.Random(seed)
        while not self.stopping.is_set():
            try:
                work(client, chance)
                self.done[work] += 1
            except BotoCoreError:
                self.stopping.wait(0.05)
            except Exception as error:
                if not isinstance(error, ClientError) or error.response["Error"]["Code"] not in _EXPECTED:
                    self.surprises.append(error)


@contextmanager
def crowd(cluster, *works):
    """Repeat each `work(client, chance)`. An error that a fault does not explain fails the test."""
    people = Crowd()
    people.done.update(dict.fromkeys(works, 0))
    threads = [
        threading.Thread(target=people.repeat, args=[work, cluster.client(), seed])
        for seed, work in enumerate(works)
    ]
    for thread in threads:
        thread.start()
    try:
        people.wait_for_progress()
        yield people
    finally:
        people.stopping.set()
        for thread in threads:
            thread.join()
    assert not people.surprises, people.surprises
