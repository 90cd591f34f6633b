"""Sends the demo's requests at a steady pace, for as long as the switch is on."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from random import Random

from botocore.exceptions import BotoCoreError, ClientError

from console.access.accounts import own_client
from console.common.notifications import Topic, notify
from console.lab.demo.models import Demo
from console.lab.demo.shoppers import Shoppers
from console.lab.demo.staff import Staff
from console.lab.drills.models import Run

logger = logging.getLogger(__name__)

VISITS_PER_S = 10
_STAFF_SHARE = 0.1
_VISITS_BETWEEN_CHECKS = VISITS_PER_S // 2


def run(stopping: Callable[[], bool]) -> None:
    """Send traffic until it is unwanted or `stopping()`."""
    sent = False
    while not stopping() and (wanted := _wanted()):
        _send(*wanted, stopping)
        sent = True
    if sent:
        # Nobody else announces that the demo ended with its table.
        notify(Topic.DEMO)


def _wanted() -> tuple[str, tuple[str, str]] | None:
    """The shop's id and the key to sign with, if there should be traffic."""
    # It would stand in for the user's own traffic, and dilute its errors.
    if Run.unfinished().filter(report__watches=True).exists():
        return None
    demo = Demo.with_table().filter(filled=True, running=True).first()
    return None if demo is None else (demo.shop_id, own_client.access_key())


def _send(shop_id: str, key: tuple[str, str], stopping: Callable[[], bool]) -> None:
    in_flight = threading.BoundedSemaphore(own_client.CONNECTIONS)
    with (
        closing(own_client.connect(key, "demo-storefront", attempts=1)) as storefront,
        closing(own_client.connect(key, "demo-back-office", attempts=1)) as back_office,
    ):
        random = Random()
        shoppers, staff = Shoppers(storefront, shop_id, random), Staff(back_office, random)
        due = time.monotonic()
        while _wanted() == (shop_id, key):
            for _ in range(_VISITS_BETWEEN_CHECKS):
                if stopping():
                    return
                # A visit that waits for a failover must hold up neither the others nor the worker's exit.
                if in_flight.acquire(blocking=False):
                    visitor = staff if random.random() < _STAFF_SHARE else shoppers
                    threading.Thread(target=_visit, args=[visitor, in_flight], daemon=True).start()
                now = time.monotonic()
                due = max(due + 1 / VISITS_PER_S, now)
                time.sleep(due - now)


def _visit(visitor: Shoppers | Staff, in_flight: threading.BoundedSemaphore) -> None:
    try:
        visitor.visit()
    except (BotoCoreError, ClientError) as error:
        # Faults are what the cluster is for, and the charts show these errors.
        logger.debug("A demo request failed: %s", error)
    finally:
        in_flight.release()
