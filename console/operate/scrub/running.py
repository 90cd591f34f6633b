"""The worker's part: scrubbing range after range, and recording what each showed."""

import asyncio
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from console.cluster import events, runtime
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Event
from console.operate.scrub.models import Scrub
from storeengine.items.schema import owner_of
from storeengine.leader.scrub import RangeReport, RangeScrub
from storeengine.ring.members import node_name


class _StoppingError(Exception):
    pass


def carry_on(is_stopping: Callable[[], bool]) -> None:
    """Finish the scrub that is under way, unless told to stop."""

    async def pace(size_bytes: int) -> None:
        if is_stopping():
            raise _StoppingError
        await asyncio.sleep(size_bytes / settings.RINGSIDE_MOVE_BYTES_PER_S)

    async def scrub_range(range_id: int, cluster: ClusterClient) -> tuple[RangeReport, bool]:
        work = RangeScrub(cluster.topology, cluster.network, range_id)
        try:
            return await work.run(pace), True
        except _StoppingError:
            return work.report, False

    while not is_stopping() and (scrub := Scrub.objects.filter(ended_at=None).first()):
        report, is_whole = runtime.run(partial(scrub_range, scrub.ranges_done))
        record(scrub, report, is_whole=is_whole)


@transaction.atomic
def record(scrub: Scrub, report: RangeReport, *, is_whole: bool) -> None:
    """Add the report of its next range. Part of a range is done again, which would not show its repairs."""
    range_id = scrub.ranges_done
    findings = [
        {
            "range": range_id,
            "node": node_name(finding.member),
            "table": _table_name(finding.table_id),
            "damage": finding.damage.value,
            "rows": rows,
            "repaired": finding.is_repaired,
        }
        for finding, rows in sorted(report.findings.items())
        if is_whole or finding.is_repaired
    ]
    scrub.findings += findings
    for is_repaired in (True, False):
        if alike := [finding for finding in findings if finding["repaired"] == is_repaired]:
            nodes = sorted({str(finding["node"]) for finding in alike})
            outcome = "They were repaired from the other replicas" if is_repaired else "They are not repaired"
            events.record(
                "scrub",
                f"{scrub} found bad rows of range {range_id} on {', '.join(nodes)}. {outcome}.",
                level=Event.Level.WARNING if is_repaired else Event.Level.ERROR,
                nodes=nodes,
                ranges=[range_id],
            )
    if is_whole:
        for node in sorted({node_name(member) for member in report.unchecked}):
            scrub.unchecked.setdefault(node, []).append(range_id)
        scrub.row_count += report.row_count
        scrub.size_bytes += report.size_bytes
        scrub.ranges_done += 1
        if scrub.ranges_done >= scrub.range_count:
            scrub.ended_at = timezone.now()
    scrub.save()


def _table_name(storage_id: int) -> str | None:
    """The table or queue that rows belong to. Backups and the engine's own rows have none."""
    if storage_id <= 0:
        return None
    owner_id = owner_of(storage_id)
    table = CatalogEntry.everywhere.filter(id=owner_id).values_list("name", flat=True).first()
    return table or QueueEntry.everywhere.filter(storage_id=owner_id).values_list("name", flat=True).first()
