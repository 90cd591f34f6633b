"""How the cluster's processes tell each other that the control database changed: LISTEN and NOTIFY.

A notification only says to read again, and is never the data itself, so a lost one costs only time.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator
from enum import StrEnum

import psycopg
from django.db import connection
from psycopg import sql

from console.common.database import open_session

logger = logging.getLogger(__name__)

RECONNECT_S = 0.25


class Topic(StrEnum):
    TOPOLOGY = "ringside_topology"
    EPOCHS = "ringside_epochs"
    TABLES = "ringside_tables"
    QUEUES = "ringside_queues"
    KEYS = "ringside_keys"
    ACCESS = "ringside_access"
    FAULTS = "ringside_faults"
    HEALTH = "ringside_health"
    EVENTS = "ringside_events"
    METRICS = "ringside_metrics"
    COMMITS = "ringside_commits"
    DEMO = "ringside_demo"
    WATCHERS = "ringside_watchers"
    FLOWS = "ringside_flows"
    RECORDINGS = "ringside_recordings"
    TRAILS = "ringside_trails"


def notify(topic: Topic, subject: str = "") -> None:
    """Announce a change when the current transaction commits. No subject means that anything changed."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [topic.value, subject])


async def listen(*topics: Topic) -> AsyncGenerator[tuple[Topic, str], None]:
    """Yield (topic, subject) for ever. Each connection starts with every topic, to cover what was missed."""
    while True:
        try:
            async with await open_session() as listener:
                for topic in topics:
                    await listener.execute(sql.SQL("LISTEN {}").format(sql.Identifier(topic.value)))
                for topic in topics:
                    yield topic, ""
                async for notification in listener.notifies():
                    yield Topic(notification.channel), notification.payload
        except psycopg.OperationalError as error:
            logger.debug("Not listening to the control database: %s", error)
            await asyncio.sleep(RECONNECT_S)
