"""One step of a bulk edit or an undo: some items of one range, admitted, written once, and metered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from storeengine.capacity.throttler import Throttler
from storeengine.errors import IndexBehindError, ThrottledError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.operations.bulk.edits import Edit, Target
from storeengine.operations.metering.meter import Meter
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.storage.leader_store import LeaderStores
from storeengine.operations.storage.tallies import Changes, TalliedStore, Tally

# One append holds up the writes behind it.
STEP_ITEMS = 48
STEP_BYTES = 256 << 10


async def take_step(
    stores: LeaderStores,
    meter: Meter,
    table: Table,
    edit: Edit,
    *,
    tally_id: int,
    range_id: int,
    start: int,
    targets: Sequence[Target],
) -> Tally:
    """`targets` are the range's next, from the number `start` on. It is safe to repeat after any error."""
    admitted = list(_admitted(meter, table, targets[: 1 if table.definition.is_strong else STEP_ITEMS]))
    outcome = await edit.checked(table, stores.coordinator, range_id, targets[: len(admitted)])
    items = [(key, partial(outcome, target)) for key, target in zip(admitted, targets, strict=False)]
    try:
        tally, changes = await TalliedStore(stores, tally_id, range_id).step(
            table, start, items, lambda changes: sum(write_units(table, changes).values())
        )
    except IndexBehindError as error:
        raise meter.as_throttle(error) from error
    for key, written in changes:
        meter.write(table, key, written)
    return tally


def write_units(table: Table, changes: Changes) -> Counter[str]:
    """What the meter charges for these, by the name of the index that pays. The table's is empty."""
    meter, units = Meter(Throttler(lambda: 0.0), table.region), Counter[str]()
    for key, written in changes:
        meter.write(table, key, written)
    for index, _, charged in meter.charges.get(table.name, ()):
        units[index.name if index else ""] += int(charged)
    return units


def _admitted(meter: Meter, table: Table, targets: Sequence[Target]) -> Iterator[ItemKey]:
    """The keys of as many as there is capacity and room for."""
    size_bytes = 0
    for number, target in enumerate(targets):
        key = exact_key(table.definition.keys, target.key)
        try:
            meter.admit_write(table, key)
        except ThrottledError:
            if number == 0:
                raise
            return
        yield key
        if (size_bytes := size_bytes + target.size_bytes) >= STEP_BYTES:
            return
