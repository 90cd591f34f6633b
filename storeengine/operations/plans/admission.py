"""How much of the process's memory budget a request takes before it touches items.

A few bytes can name megabytes. The items of a batch or a transaction are therefore weighed first. A request
for one item or page cannot afford that round trip, and counts as large as those of its kind have lately been.
Where large ones have been met among small ones, only a few at a time go on that guess.
"""

from collections.abc import Hashable, Sequence
from typing import TypeAlias

from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.scales import Scales
from storeengine.nodes.memory import SMALL_BYTES, Hold, MemoryBudget
from storeengine.nodes.weight_calls import Weight
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.plans.writes import Revision, WritePlan
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import Stores

MAX_UNWEIGHED_ITEMS = 25
"""So many may be in flight unweighed, which spares a process that is not busy the round trip."""
FIRST_GUESS_BYTES = 1 << 20

_MAX_KINDS = 20_000

Kind: TypeAlias = tuple[Hashable, int]
"""A sort of work, and the id of its table."""


class Admission:
    """Without `scales`, items are not weighed."""

    def __init__(self, budget: MemoryBudget, scales: Scales | None = None) -> None:
        self.budget = budget
        self.scales = scales
        self.unweighed_items = 0
        self.usual_bytes: dict[Kind, int] = {}
        self._met_large: set[Kind] = set()

    def note(self, kind: Kind, size_bytes: int) -> None:
        """The usual size rises at once, and sinks slowly."""
        if len(self.usual_bytes) >= _MAX_KINDS:
            self.usual_bytes.clear()
            self._met_large.clear()
        if size_bytes > SMALL_BYTES:
            self._met_large.add(_family(kind))
        self.usual_bytes[kind] = max(size_bytes, self.usual_bytes.get(kind, 0) * 7 // 8)

    def has_met_large(self, kind: Kind) -> bool:
        return bool(self._met_large) and _family(kind) in self._met_large


def _family(kind: Kind) -> Kind:
    """An item that was large for a write is as large for a read."""
    return (Weight, kind[1]) if kind[0] in (GetPlan, WritePlan) else kind


class Ticket:
    """One request's part of the budget. It takes one hold at most, so no two requests wait for each other."""

    __slots__ = ("_hold", "_unweighed_items", "admission", "is_admitted", "stores", "zone")

    def __init__(self, admission: Admission, stores: Stores, zone: str | None) -> None:
        self.admission = admission
        self.is_admitted = False
        self.stores = stores
        self.zone = zone
        self._hold: Hold | None = None
        self._unweighed_items = 0

    async def weigh(self, plans: Sequence[GetPlan | WritePlan], *, must: bool) -> list[Weight | None]:
        """The weights of the plans' items, as far as they are known."""
        admission = self.admission
        if (must or not self._pass_unweighed(len(plans))) and admission.scales is not None and plans:
            return await admission.scales.weigh(
                self.zone, [row_id(one.table, None, one.key) for one in plans]
            )
        return [None] * len(plans)

    def may_guess(self, kind: Kind) -> bool:
        """Whether a request may be taken for small because the last ones were."""
        return not self.admission.has_met_large(kind) or self._pass_unweighed(1)

    def _pass_unweighed(self, count: int) -> bool:
        """Count so many items as in flight unweighed, if there is room for them."""
        if self.admission.unweighed_items + count > MAX_UNWEIGHED_ITEMS:
            return False
        self.admission.unweighed_items += count
        self._unweighed_items += count
        return True

    def need(self, plans: Sequence[GetPlan | WritePlan], weights: Sequence[Weight | None]) -> int:
        """The bytes of the items before and after, and of their copies. Unknown weights count as the last."""
        size_bytes = 0
        for plan, weight in zip(plans, weights, strict=True):
            if weight is None:
                old_bytes = self.admission.usual_bytes.get((Weight, plan.table.id), 0)
            else:
                old_bytes = weight.stored_bytes
                self.admission.note((Weight, plan.table.id), old_bytes)
            outcome = plan.outcome if isinstance(plan, WritePlan) else None
            item_bytes = old_bytes * (2 if isinstance(outcome, Revision) else 1)
            item_bytes += len(outcome.encoded) if isinstance(outcome, StoredItem) else 0
            is_copied = isinstance(plan, WritePlan) and plan.table.definition.streams_images
            is_kept = isinstance(plan, WritePlan) and plan.table.definition.recovery is not None
            size_bytes += item_bytes * (1 + is_copied) + old_bytes * is_kept
        return size_bytes

    async def hold(self, table: Table, size_bytes: int) -> bool:
        """Returns whether it may have waited."""
        if self.is_admitted:
            return False
        self.is_admitted = True
        self._hold = await self.admission.budget.take(table.id, size_bytes)
        return size_bytes > SMALL_BYTES

    def close(self) -> None:
        self.admission.unweighed_items -= self._unweighed_items
        if self._hold is not None:
            self._hold.release()
