"""Saving, resetting and copying sandboxes.

Each does its work in an annex, and takes effect with one transaction. What it leaves behind if it is cut
short is cleared by `sweep`. A sandbox's lock tells the sweep that work is under way.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from django.db import IntegrityError, transaction

from console.cluster.catalog.jobs import PURGE_DELETED_TABLES
from console.cluster.catalog.sandboxes.models import Annex, Sandbox
from console.common import waiting
from console.common.jobs.locks import exclusively
from console.data.sandboxes import annexes, resetting, saving
from storeengine.errors import OutcomeUnknownError, RequestError, ResourceInUseError, UnavailableError
from storeengine.leader.cuts.service import CutLostError
from storeengine.nodes.errors import NodeError

T = TypeVar("T")

PATIENCE_S = 30.0


def save(sandbox: Sandbox) -> None:
    with _alone(sandbox):
        _patiently(partial(_finish_reset, sandbox.pk))
        annex = _patiently(partial(saving.take, sandbox.pk, sandbox))
        with transaction.atomic(durable=True):
            annexes.locked(sandbox).annexes.update(is_save=False)
            annexes.claim(annex)
            annex.is_save = True
            annex.save()


def reset(sandbox: Sandbox) -> None:
    with _alone(sandbox):
        if saved := sandbox.annexes.filter(is_save=True).first():
            _patiently(partial(resetting.restore, sandbox, saved))
        else:
            resetting.empty(sandbox)
        # Until nodes refuse the old tables, a process that has yet to hear of the reset could use them.
        _patiently(partial(annexes.clear_spare, sandbox.pk))


def copy(source: int, target: Sandbox) -> None:
    with _alone(target):
        annex = _patiently(partial(saving.take, source, target))
        _patiently(partial(resetting.restore, target, annex))


def sweep() -> None:
    for sandbox_id in set(Annex.spare().values_list("sandbox", flat=True)):
        with exclusively(_lock_name(sandbox_id)) as is_mine, suppress(RequestError):
            if is_mine:
                _finish_reset(sandbox_id)
                annexes.clear_spare(sandbox_id)
                PURGE_DELETED_TABLES.send()


def _finish_reset(sandbox_id: int | None) -> None:
    """One that had frozen tables when it was cut short. Its annex is spare, which brings the sweep here."""
    for saved in Annex.objects.filter(sandbox=sandbox_id, is_undoing=True):
        if saved.sandbox:
            resetting.restore(saved.sandbox, saved)


@contextmanager
def _alone(sandbox: Sandbox) -> Iterator[None]:
    with exclusively(_lock_name(sandbox.pk), PATIENCE_S) as is_mine:
        if not is_mine:
            raise ResourceInUseError("Another save or reset of this sandbox is under way.")
        yield


def _lock_name(sandbox_id: int | None) -> str:
    return f"annexes of {sandbox_id}"


def _patiently(attempt: Callable[[], T]) -> T:
    """Outlasts a failover. An IntegrityError is a queue that was made while its name was being swapped."""
    for _ in waiting.tries(PATIENCE_S, every_s=0.25):
        try:
            return attempt()
        except (UnavailableError, OutcomeUnknownError, CutLostError, NodeError, IntegrityError) as error:
            last = error
    raise UnavailableError(f"Gave up after {PATIENCE_S:.0f} s. {last}") from last
