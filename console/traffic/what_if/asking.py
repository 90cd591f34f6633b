"""Asking for a what-if and cancelling it, in the current sandbox."""

from collections import defaultdict
from datetime import timedelta

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from console.common.jobs.declaring import JobRef
from console.traffic.log.models import KeptRequest
from console.traffic.log.reading import patterns_in
from console.traffic.log.thinning import KEPT_S
from console.traffic.model.patterns import WRITES
from console.traffic.model.seen import Seen
from console.traffic.patterns.windows import Window, recent_samples
from console.traffic.recordings import lifecycle
from console.traffic.recordings.models import Recording
from console.traffic.what_if.changes import Changes, Rate
from console.traffic.what_if.material import Material
from console.traffic.what_if.models import UNFINISHED, State, WhatIf
from storeengine import sandboxes
from storeengine.capacity.bill import MONTH_S
from storeengine.errors import LimitExceededError, ResourceNotFoundError, ValidationError

RUN_WHAT_IFS = JobRef[()]("run_what_ifs")

KEPT = 20
"""Of each recording."""
MAX_UNFINISHED = 5
RECENT = timedelta(hours=1)


def find(what_if_id: int | str) -> WhatIf:
    if found := WhatIf.objects.filter(pk=what_if_id, recording__sandbox=sandboxes.current()).first():
        return found
    raise ResourceNotFoundError(f"There is no what-if {what_if_id}.")


def ask(recording: Recording, owner: User, changes: Changes, patterns: list[str]) -> WhatIf:
    """With `patterns`, what is proposed for them is tried along with the changes."""
    material = Material.of(recording)
    if patterns:
        proposal = material.proposal_for(patterns)
        changes, patterns = proposal.added_to(changes), proposal.patterns
    material.check(changes)
    with transaction.atomic():
        own = recording.what_ifs.all()
        if own.filter(state__in=UNFINISHED).count() >= MAX_UNFINISHED:
            raise LimitExceededError(
                f"{MAX_UNFINISHED} what-ifs of this recording are under way. Wait for one."
            )
        made = recording.what_ifs.create(owner=owner, changes=msgspec.json.encode(changes), patterns=patterns)
        own.exclude(state__in=UNFINISHED).filter(pk__in=own.values("pk")[KEPT:]).delete()
    RUN_WHAT_IFS.send()
    return made


def try_index(pattern_id: str, owner: User) -> WhatIf:
    """On a recent recording that has the pattern's values, or else on one that starts now."""
    patterns = patterns_in(recent_samples(max(KEPT_S.values())))
    if (seen := next((one for one in patterns if pattern_id in one.members), None)) is None:
        raise ResourceNotFoundError(f"There is no pattern {pattern_id}.")
    part, members = seen.pattern.parts[0], sorted(seen.members)
    if part.action not in ("scan", "query"):
        raise ValidationError("An index can be proposed only for a Scan or a Query.")
    own = WhatIf.objects.filter(recording__sandbox=sandboxes.current(), patterns__overlap=members)
    if under_way := own.filter(state__in=UNFINISHED).first():
        return under_way
    having = KeptRequest.objects.filter(digest__in=members).values("recording")
    recent = Recording.objects.filter(pk__in=having, ended_at__gt=timezone.now() - RECENT).exclude(
        frozen=None
    )
    for recording in recent[:1]:
        proposed = {pattern for one in Material.of(recording).proposals() for pattern in one.patterns}
        if not proposed.isdisjoint(members) and not lacks_writes(recording, members):
            return ask(recording, owner, at_live_rates(), members)
    # A transaction's other tables are needed too, or its writes to the index would go uncounted.
    tables = {name for one in patterns if part.table in one.pattern.tables for name in one.pattern.tables}
    name = f"An index for {part.table}"[:80]
    recording = lifecycle.start(name, owner.username, keeps_values=True, tables=tables)
    return recording.what_ifs.create(owner=owner, state=State.RECORDING, patterns=members)


def lacks_writes(recording: Recording, patterns: list[str]) -> bool:
    """Whether the table that these patterns read has been written lately, and never in the recording."""
    live = patterns_in(recent_samples())
    tables = {name for one in live if not one.members.isdisjoint(patterns) for name in one.pattern.tables}
    writers = {digest for one in live if tables & _writes_of(one).keys() for digest in one.members}
    kept = KeptRequest.objects.filter(recording=recording.pk, digest__in=writers)
    return bool(writers) and not kept.exists()


def _writes_of(seen: Seen, times: float = 1) -> dict[str, float]:
    """By table, the items that its successful calls wrote."""
    counts, writes = seen.counts, defaultdict[str, float](float)
    succeeded = counts.calls - sum(counts.errors.values())
    for part, count in zip(seen.pattern.parts, counts.parts, strict=True):
        if succeeded and part.action in WRITES:
            writes[part.table] += times * count * succeeded / counts.calls
    return dict(writes)


def at_live_rates() -> Changes:
    """No change, priced at the rates that the Traffic page shows."""
    window = Window.of(recent_samples())
    times = MONTH_S / window.seconds
    rates = (
        Rate(tuple(sorted(one.members)), one.counts.calls * times, _writes_of(one, times))
        for one in window.patterns
    )
    return Changes(rates=tuple(rates))


def cancel(what_if: WhatIf) -> WhatIf:
    """Its worker stops at its next heartbeat, and deletes the copies."""
    if what_if.if_in(State.RECORDING).update(state=State.CANCELLED):
        lifecycle.stop(what_if.recording)
    what_if.if_in(*UNFINISHED).update(state=State.CANCELLED)
    return find(what_if.pk)
