"""Noting that sandboxes are in use, so that they do not expire."""

import asyncio
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from console.cluster.catalog.sandboxes.models import Sandbox
from console.common.database import in_control_database
from storeengine.errors import UnavailableError

STEP = timedelta(seconds=1)
"""A sandbox's use is stored this often at most."""


def note(ids: Collection[int]) -> None:
    now = timezone.now()
    behind = Sandbox.objects.filter(pk__in=ids, used_at__lt=now - STEP)
    if behind.exists():
        # One that is locked is being worked on, and must not hold up the others.
        with transaction.atomic():
            free = behind.select_for_update(skip_locked=True, no_key=True)
            Sandbox.objects.filter(pk__in=free.values("pk")).update(used_at=now)


async def keep_noting(used: set[int]) -> None:
    """Requests add their sandbox to `used`, so that none waits for the control database."""
    while True:
        await asyncio.sleep(STEP.total_seconds())
        if ids := set(used):
            used.clear()
            try:
                await in_control_database(note, ids)
            except UnavailableError:
                used |= ids
