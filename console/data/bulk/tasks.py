"""Each of these is sent when it has work. The schedule takes up what a dead worker left."""

from console.common.jobs.declaring import job
from console.data.bulk.models import BulkEdit, State, TallyStorage


@job(every_s=5, when=BulkEdit.everywhere.filter(state=State.PREVIEWING).exists, at_once=2)
def preview_bulk_edits() -> None:
    from console.data.bulk import previewing, running

    running.work_through(State.PREVIEWING, previewing.preview)


@job(every_s=5, when=BulkEdit.everywhere.filter(state=State.RUNNING).exists, at_once=3)
def run_bulk_edits() -> None:
    from console.data.bulk import running, writing

    running.work_through(State.RUNNING, writing.write)


@job(every_s=5, when=BulkEdit.everywhere.filter(state=State.CANCELLING).exists)
def stop_bulk_edits() -> None:
    from console.data.bulk import running

    running.stop_cancelled()


@job(every_s=60, when=TallyStorage.objects.filter(edit=None).exists)
def clear_tallies() -> None:
    from console.data.bulk import running

    running.clear_tallies()


@job(every_s=600)
def expire_bulk_edits() -> None:
    from console.data.bulk import lifecycle

    lifecycle.expire()
