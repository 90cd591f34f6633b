"""Ends the recording that "Try an index" started, once it has enough, and queues the measurement."""

import msgspec
from django.utils import timezone

from console.data.transfers.watch import printable
from console.traffic.log.models import KeptRequest
from console.traffic.recordings import lifecycle
from console.traffic.what_if.asking import RUN_WHAT_IFS, at_live_rates, lacks_writes
from console.traffic.what_if.material import Material
from console.traffic.what_if.models import State, WhatIf
from storeengine import sandboxes
from storeengine.errors import ValidationError

ENOUGH = ((3, 5), (1, 20), (0, 300))
"""So many calls of the pattern, after so many seconds. The time lets the table's writes show too."""
WAIT_FOR_WRITES_S = 20


def tend() -> None:
    for trial in WhatIf.objects.filter(state=State.RECORDING).select_related("recording"):
        with sandboxes.entered(trial.recording.sandbox):
            calls = KeptRequest.objects.filter(
                recording=trial.recording_id, digest__in=trial.patterns
            ).count()
            age_s = (timezone.now() - trial.created_at).total_seconds()
            if trial.recording.is_running:
                if not any(calls >= n and age_s >= s for n, s in ENOUGH):
                    continue
                if age_s < WAIT_FOR_WRITES_S and lacks_writes(trial.recording, trial.patterns):
                    continue
            _queue(trial)


def _queue(trial: WhatIf) -> None:
    row, material = trial.if_in(State.RECORDING), Material.of(lifecycle.stop(trial.recording))
    try:
        if all(step.pattern not in trial.patterns for step in material.steps):
            raise ValidationError(
                "The pattern was not called meanwhile. Run your application, and try again."
            )
        proposal = material.proposal_for(trial.patterns)
    except ValidationError as error:
        row.update(state=State.FAILED, error=printable(error.message))
    else:
        changes = msgspec.json.encode(proposal.added_to(at_live_rates()))
        row.update(state=State.QUEUED, changes=changes, patterns=proposal.patterns)
        RUN_WHAT_IFS.send()
