"""Writing a plan, in rounds: a step in each of a few ranges, and then their outcomes into the job's row.

A step starts only where the job's row says that its range stands, and its tally keeps its outcome. So after
any death or doubt, the same step is simply taken again, and is counted once.
"""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.bulk import lifecycle, plans
from console.data.bulk.models import BulkEdit, State, TallyStorage
from console.data.transfers import watch as watching
from console.data.transfers.watch import Watch
from storeengine import authors
from storeengine.authors import Author
from storeengine.errors import RegionCutOffError, ReplicatedWriteConflictError, RequestError, UnavailableError
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.operations.bulk.edits import Target
from storeengine.operations.bulk.steps import STEP_ITEMS, take_step
from storeengine.operations.storage.tallies import TalliedStore, Tally

PASSING = (*watching.PASSING, ReplicatedWriteConflictError, RegionCutOffError)
_RANGES_AT_ONCE = 8
_PACED_ROUNDS_PER_S = 4


def write(edit: BulkEdit, watch: Watch) -> None:
    rule, tally_id, plan = lifecycle.rule_of(edit), _tally_id(edit), plans.PlanReader(edit)

    async def step(table: Table, shares: dict[int, list[Target]], cluster: ClusterClient, at: int) -> Tally:
        take = partial(
            take_step, tally_id=tally_id, range_id=at, start=edit.positions[at], targets=shares[at]
        )
        return await cluster.operations.serve(
            lambda context: take(cluster.stores.leaders, context.meter, require_open(table), rule)
        )

    turns = deque(_unfinished(edit))
    with authors.acting(Author(edit.author_kind, user=edit.user, job=str(edit.id))):
        while turns:
            watch.look()
            began_at, done = time.monotonic(), edit.done
            shares = _next_shares(edit, plan, turns)
            tallies, error = _in_each(shares, partial(step, watch.table(), shares))
            _record(edit, plan, tallies, waiting=edit.waiting if error else "")
            # A range that is away must not keep the others from their turns.
            turns.extend(one for one in shares if one not in tallies)
            turns.extendleft(one for one in shares if one in tallies)
            turns = deque(one for one in turns if edit.positions[one] < edit.sizes[one])
            if error and not isinstance(error, PASSING):
                raise error
            if edit.done > done:
                watch.made_progress()
            if error:
                watch.wait_out(error)
            if edit.items_per_second:
                due_at = began_at + (edit.done - done) / edit.items_per_second
                time.sleep(min(1, max(0, due_at - time.monotonic())))
    lifecycle.end(edit.id)


def close(edit: BulkEdit) -> None:
    """End it early. A step that may still be on its way is first either counted or shut out."""
    tally_id = _tally_id(edit)
    tallies, error = _in_each(
        _unfinished(edit), lambda cluster, at: TalliedStore(cluster.stores.leaders, tally_id, at).close()
    )
    _record(edit, plans.PlanReader(edit), tallies, waiting="")
    if error:
        raise error
    lifecycle.end(edit.id)


def require_open(table: Table) -> Table:
    if not table.takes_requests:
        raise UnavailableError(f"The table {table.name} takes no requests just now.")
    return table


def _tally_id(edit: BulkEdit) -> int:
    storage = TallyStorage.objects.filter(edit=edit).first()
    if storage is None:
        raise watching.CancelledError
    return storage.id


def _unfinished(edit: BulkEdit) -> list[int]:
    return [range_id for range_id, size in enumerate(edit.sizes) if edit.positions[range_id] < size]


def _next_shares(edit: BulkEdit, plan: plans.PlanReader, turns: deque[int]) -> dict[int, list[Target]]:
    """Takes their ranges out of `turns`."""
    rate, shares = edit.items_per_second, dict[int, list[Target]]()
    room = max(1, rate // _PACED_ROUNDS_PER_S) if rate else _RANGES_AT_ONCE * STEP_ITEMS
    while turns and room and len(shares) < _RANGES_AT_ONCE:
        range_id = turns.popleft()
        shares[range_id] = plan.targets(range_id, edit.positions[range_id])[: min(room, STEP_ITEMS)]
        room -= len(shares[range_id])
    return shares


def _in_each(
    range_ids: Iterable[int], work: Callable[[ClusterClient, int], Awaitable[Tally]]
) -> tuple[dict[int, Tally], RequestError | None]:
    """The tallies of the ranges where it worked, and the worst error of the others."""
    tallies: dict[int, Tally] = {}
    errors: list[RequestError] = []

    async def one(cluster: ClusterClient, range_id: int) -> None:
        try:
            tallies[range_id] = await work(cluster, range_id)
        except RequestError as error:
            errors.append(error)

    runtime.run(lambda cluster: all_of(one(cluster, range_id) for range_id in range_ids))
    return tallies, min(errors, key=lambda error: isinstance(error, PASSING), default=None)


def _record(edit: BulkEdit, plan: plans.PlanReader, tallies: dict[int, Tally], waiting: str) -> None:
    with plans.held(edit, State.RUNNING, State.CANCELLING):
        positions, units = list(edit.positions), edit.write_units
        missed = []
        for range_id, tally in tallies.items():
            if (start := positions[range_id]) < tally.done:
                targets = plan.targets(range_id, start)
                missed += [(targets[miss.number - start].key, miss) for miss in tally.misses]
                positions[range_id], units = tally.done, units + tally.units
        written = edit.written + sum(positions) - edit.done - len(missed)
        edit.change(
            positions=positions,
            written=written,
            write_units=units,
            waiting=waiting,
            **plans.omit(edit, missed),
        )
