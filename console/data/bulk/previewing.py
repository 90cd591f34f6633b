"""The preview: it decides what would become of each item, and keeps those that would change as the plan."""

import json
from collections import Counter
from hashlib import blake2b

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.bulk import plans
from console.data.bulk.finding import Finder, Found
from console.data.bulk.lifecycle import rule_of
from console.data.bulk.models import BulkEdit, State
from console.data.transfers.watch import Watch
from storeengine.errors import ConditionFailedError, LimitExceededError, RequestError
from storeengine.items.schema import Table
from storeengine.items.types import Document, Item
from storeengine.operations.bulk.edits import UNCHANGED, WRITTEN_SINCE
from storeengine.operations.bulk.steps import write_units
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import Written
from storeengine.operations.storage.tallies import Changes, Miss
from storeengine.ring.tokens import range_of

MAX_ITEMS = 1_000_000
MAX_PLAN_BYTES = 1 << 30
_EXAMPLES = 5
_EXAMPLES_BYTES = 64 << 10


def preview(edit: BulkEdit, watch: Watch) -> None:
    """It writes no item, so one whose worker died simply begins again."""
    with plans.held(edit, State.PREVIEWING):
        edit.pieces.all().delete()
        edit.omissions.all().delete()
        edit.change(matched=0, skipped=0, failed=0)
    finder, counted = Finder(edit, watch), _Count(edit, watch.table())
    for page in finder.pages():
        missed = counted.add(page)
        if len(counted.seen) > MAX_ITEMS or counted.plan.size_bytes > MAX_PLAN_BYTES:
            raise LimitExceededError(
                f"One bulk edit takes at most {MAX_ITEMS:,} items, and an undo puts back at most 1 GB. "
                "Choose fewer, for example with a filter or with the segments of a Scan."
            )
        with plans.held(edit, State.PREVIEWING):
            counted.plan.save(is_last=False)
            edit.change(matched=len(counted.seen), waiting="", **plans.omit(edit, missed))
    units, sizes = counted.units, counted.plan.sizes
    shown = {
        "examples": counted.examples,
        "unchanged": counted.unchanged,
        "write_units": units.total(),
        "index_write_units": {name: each for name, each in units.items() if name},
        "is_replicated": counted.table.definition.membership is not None,
        "read_units": finder.read_units,
    }
    with plans.held(edit, State.PREVIEWING):
        counted.plan.save(is_last=True)
        edit.change(
            state=State.READY, sizes=sizes, positions=[0] * len(sizes), preview_json=json.dumps(shown)
        )


class _Count:
    def __init__(self, edit: BulkEdit, table: Table) -> None:
        self.plan = plans.PlanWriter(edit, runtime.run(_range_count))
        self.seen: set[bytes] = set()
        self.unchanged = 0
        self.units = Counter[str]()
        self.examples: list[Document] = []
        self._examples_bytes = 0
        self.table = table
        self._outcome = rule_of(edit).fitted(table)

    def add(self, page: list[Found]) -> list[tuple[Item, Miss]]:
        """Gives those that are known already to be skipped or to fail."""
        changes: Changes = []
        missed = []
        for target, old, is_overwritten in page:
            key = exact_key(self.table.definition.keys, target.key)
            row_key = row_id(self.table, None, key).key
            if (digest := blake2b(row_key, digest_size=16).digest()) in self.seen:
                continue
            self.seen.add(digest)
            try:
                if is_overwritten:
                    raise ConditionFailedError(WRITTEN_SINCE)
                new = self._outcome(target, old)
            except RequestError as error:
                if error.message == UNCHANGED:
                    self.unchanged += 1
                else:
                    missed.append((target.key, Miss.of(0, error)))
                continue
            target.size_bytes = max(one.size for one in (old, new) if one)
            self.plan.add(range_of(row_key, len(self.plan.sizes)), target)
            changes.append((key, Written(old, new)))
            if len(self.examples) < _EXAMPLES and self._examples_bytes < _EXAMPLES_BYTES:
                self._examples_bytes += target.size_bytes
                self.examples.append(
                    {"Key": target.key, "before": old and old.decode(), "after": new and new.decode()}
                )
        self.units += write_units(self.table, changes)
        return missed


async def _range_count(cluster: ClusterClient) -> int:
    return len(cluster.topology.routes)
