"""Writes a checked upload. Counts and refusals are stored after each batch, so any worker can go on.

The batch that a dead worker had in hand is put again. An item of it that is found in the table exactly as
the file has it counts as written.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from django.db import transaction

from console.cluster import runtime
from console.data.transfers.checking import Checked, checked, open_upload
from console.data.transfers.models import Refusal, Transfer
from console.data.transfers.puts import EXISTS, Put, attempt_all
from console.data.transfers.watch import CancelledError, Watch, printable
from storeengine.errors import RequestError

MAX_BATCH_ROWS = 256
_MIN_BATCH_ROWS = 8
_MAX_BATCH_CHARACTERS = 1 << 20


def import_rows(transfer: Transfer, watch: Watch, *, is_resumed: bool) -> None:
    table, reader = open_upload(transfer, watch)
    rows = checked(islice(reader, transfer.rows_done, None), table)
    doubtful_until = transfer.rows_done + MAX_BATCH_ROWS if is_resumed else 0
    size = _MIN_BATCH_ROWS
    while puts := _batch(rows, size, may_have_landed=transfer.rows_done < doubtful_until):
        try:
            had_to_wait = _settle(puts, transfer.overwrite, watch)
        except (CancelledError, RequestError):
            _record(transfer, puts, waiting="")
            raise
        _record(transfer, puts, waiting=transfer.waiting if had_to_wait else "")
        # Small batches keep the progress moving on a table with little capacity.
        size = max(size // 2, _MIN_BATCH_ROWS) if had_to_wait else min(size * 2, MAX_BATCH_ROWS)


def _batch(rows: Iterator[Checked], size: int, *, may_have_landed: bool) -> list[Put]:
    puts = []
    characters = 0
    for row in islice(rows, size):
        puts.append(Put(row.line, row.plan, row.cause, may_have_landed, is_settled=row.plan is None))
        characters += row.characters
        if characters > _MAX_BATCH_CHARACTERS:
            break
    return puts


def _settle(puts: list[Put], overwrite: bool, watch: Watch) -> bool:
    """Whether it had to wait."""
    watch.look()
    had_to_wait = False
    while error := runtime.run(partial(attempt_all, puts, overwrite)):
        had_to_wait = True
        watch.wait_out(error)
    watch.made_progress()
    return had_to_wait


@transaction.atomic
def _record(transfer: Transfer, puts: list[Put], waiting: str) -> None:
    settled = [put for put in puts if put.is_settled]
    refusals = [
        Refusal(transfer=transfer, row=row, line=put.line, cause=printable(put.cause))
        for row, put in enumerate(settled, transfer.rows_done + 1)
        if put.cause
    ]
    Refusal.objects.bulk_create(refusals)
    transfer.change(
        rows_done=transfer.rows_done + len(settled),
        written=transfer.written + len(settled) - len(refusals),
        refused=transfer.refused + len(refusals),
        existing=transfer.existing + sum(refusal.cause == EXISTS for refusal in refusals),
        waiting=waiting,
        deaths=0,
    )
