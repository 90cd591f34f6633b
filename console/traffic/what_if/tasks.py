from console.common.jobs.declaring import job
from console.traffic.log.models import KeptRequest
from console.traffic.recordings.models import Recording
from console.traffic.what_if.models import State, WhatIf


@job(every_s=5, when=WhatIf.objects.filter(state=State.QUEUED).exists, at_once=2)
def run_what_ifs() -> None:
    from console.traffic.what_if import runner

    runner.run_queued()


@job(every_s=5, when=WhatIf.objects.filter(state=State.RUNNING).exists, alone=True)
def close_abandoned_what_ifs() -> None:
    from console.traffic.what_if import runner

    runner.close_abandoned()


@job(every_s=2, when=WhatIf.objects.filter(state=State.RECORDING).exists, alone=True)
def end_trial_recordings() -> None:
    from console.traffic.what_if import trials

    trials.tend()


@job(every_s=30, alone=True)
def forget_late_values() -> None:
    """An `api` process may store requests after their recording was deleted."""
    KeptRequest.everywhere.exclude(recording__in=Recording.everywhere.values("pk")).delete()
