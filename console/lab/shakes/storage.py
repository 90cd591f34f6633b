"""A shake's state in the control database, so that any `web` process can serve its runner."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from functools import lru_cache, partial

import msgspec
from django.db import transaction
from django.utils import timezone

from console.lab.shakes.model.baseline import Baseline
from console.lab.shakes.model.conducting import Conductor
from console.lab.shakes.model.reporting import report_of
from console.lab.shakes.model.state import Evidence, Shake
from console.lab.shakes.models import SavedShake, ShakeRun
from storeengine.errors import ResourceInUseError


class _StoredEvidence(MutableMapping[int, Evidence]):
    def __init__(self, shake_id: int) -> None:
        self._rows = ShakeRun.objects.filter(shake=shake_id)

    def __getitem__(self, number: int) -> Evidence:
        return msgspec.json.decode(self._rows.get(number=number).evidence or b"", type=Evidence)

    def __setitem__(self, number: int, evidence: Evidence) -> None:
        self._rows.filter(number=number).update(evidence=msgspec.json.encode(evidence))

    def __delitem__(self, number: int) -> None:
        self._rows.filter(number=number).update(evidence=None)

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows.exclude(evidence=None).values_list("number", flat=True))

    def __len__(self) -> int:
        return self._rows.exclude(evidence=None).count()


@contextmanager
def conducting(saved: SavedShake) -> Iterator[tuple[Conductor, float]]:
    """With the seconds since it began. What the block changes is stored, and `saved` gets the new report."""
    with transaction.atomic():
        row = SavedShake.objects.select_for_update(no_key=True).filter(pk=saved.pk)
        if (state := row.values_list("state", flat=True).first()) is None:
            raise ResourceInUseError("This shake has ended.")
        shake, now = msgspec.json.decode(state, type=Shake), timezone.now()
        now_s = (now - saved.started_at).total_seconds()
        yield Conductor(shake, _StoredEvidence(saved.pk), partial(_baseline, saved.pk)), now_s
        saved.report = msgspec.to_builtins(report_of(shake, now_s, saved.repeat))
        saved.ended_at = now if shake.is_over else None
        state = None if shake.is_over else msgspec.json.encode(shake)
        row.update(state=state, report=saved.report, seen_at=now, ended_at=saved.ended_at)


@lru_cache(maxsize=4)
def _baseline(shake_id: int, numbers: tuple[int, ...]) -> Baseline:
    evidence = _StoredEvidence(shake_id)
    return Baseline([evidence[number].leavings for number in numbers])


def forget_baselines() -> None:
    _baseline.cache_clear()
