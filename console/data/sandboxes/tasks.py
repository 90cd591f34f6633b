from console.cluster.catalog.sandboxes.models import Annex
from console.common.jobs.declaring import job
from console.data.sandboxes import expiry


@job(every_s=2, when=Annex.spare().exists, alone=True)
def sweep_annexes() -> None:
    """Free the saves that were replaced or lost their sandbox, and what an unfinished reset left."""
    from console.data.sandboxes import saves

    saves.sweep()


@job(every_s=5, when=expiry.has_work, alone=True)
def expire_sandboxes() -> None:
    expiry.expire()


@job(every_s=60, alone=True)
def clear_gone_sandboxes() -> None:
    """No key or token reaches what they left, so there is no hurry, and the search is a large query."""
    expiry.clear_gone()
