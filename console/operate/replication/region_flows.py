"""The figures of the Regions page: what has crossed between Regions, and what is still waiting."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import orjson

from console.cluster import runtime
from console.cluster.catalog import region_list
from console.cluster.catalog.region_list import name_of
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.data.tables.versions import describe_place
from console.operate.replication import outboxes, watching
from console.operate.replication.crossings import RECENT_S, Link
from console.operate.replication.outboxes import Outbox
from storeengine import regions
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.leader.coordinator import all_of
from storeengine.operations.storage.stamps import membership_of

MAX_SAMPLES = 60


def survey(table_name: str = "") -> Document:
    """Without a global table it asks neither a node nor the engine."""
    replicas = entries.in_sandbox(is_global=True, deleting=False)
    chosen = [table for table in replicas if table_name in ("", table.name)]
    boxes = [Outbox(table, peer) for table in chosen for peer in membership_of(table).peers]
    stranded: dict[str, Document] | None = {}
    links: list[Link] = []
    complete = True
    if boxes:
        complete, links = watching.links()
        try:
            stranded = runtime.run(partial(_stranded, boxes))
        except UnavailableError:
            complete, stranded = False, None
    pairs: defaultdict[tuple[str, str], list[Outbox]] = defaultdict(list)
    for box in boxes:
        pairs[name_of(box.table.region), name_of(box.peer.region)].append(box)
    by_ends: defaultdict[tuple[int, int], list[Link]] = defaultdict(list)
    for link in links:
        by_ends[link.source, link.target].append(link)
    carried = [(box, link) for box in boxes for link in by_ends[box.table.id, box.peer.table_id]]
    return {
        "complete": complete,
        "regions": [_region(one, chosen, stranded) for one in (regions.HOME, *region_list.others())],
        "pairs": [
            {"source_region": source, "target_region": target}
            | _traffic([link for box in own for link in by_ends[box.table.id, box.peer.table_id]])
            | _backlog(None if stranded is None else own)
            for (source, target), own in sorted(pairs.items())
        ],
        "samples": _samples(carried),
    }


async def _stranded(boxes: Sequence[Outbox], cluster: ClusterClient) -> dict[str, Document]:
    """By Region. A write is sent on by no other Region, so it counts until every peer has it."""
    await outboxes.measure(cluster.coordinator, boxes)
    # A strong table has each write in two Regions before it acknowledges it.
    at_risk = [box for box in boxes if not membership_of(box.table).is_strong]
    found = {}
    for region in {box.table.region for box in at_risk}:
        count, oldest = outboxes.lacking_somewhere([box for box in at_risk if box.table.region == region])
        examples = await all_of(outboxes.example(cluster.coordinator, *one) for one in oldest)
        found[region] = {"stranded": count, "examples": list(filter(None, examples))}
    return found


def _region(region: str, replicas: Sequence[Table], stranded: dict[str, Document] | None) -> Document:
    return {
        "name": name_of(region),
        "is_home": region == regions.HOME,
        "tables": [table.name for table in replicas if table.region == region],
        "stranded": None if stranded is None else 0,
        "examples": [],
    } | (stranded or {}).get(region, {})


def _traffic(links: Sequence[Link]) -> Document:
    recent = sum(link.recent_writes for link in links)
    # The last of the recent seconds has only begun.
    window_s = RECENT_S - 1 + time.time() % 1
    return {
        "writes": sum(sum(link.latencies) for link in links),
        "per_s": round(recent / window_s, 3),
        "latency_ms": round(1000 * sum(link.recent_seconds for link in links) / recent, 1)
        if recent
        else None,
    }


def _backlog(boxes: Sequence[Outbox] | None) -> Document:
    if boxes is None:
        return {"backlog": None, "lag_s": None}
    now = time.time()
    since = min((one.queued_at for box in boxes for own in box.firsts.values() for one in own), default=now)
    return {"backlog": sum(box.writes for box in boxes), "lag_s": round(max(now - since, 0), 3)}


def _samples(carried: Sequence[tuple[Outbox, Link]]) -> list[Document]:
    found = sorted(
        ((box, one) for box, link in carried for one in link.samples), key=lambda pair: -pair[1].at
    )
    return [
        {
            "id": sample.id,
            "source_region": name_of(box.table.region),
            "target_region": name_of(box.peer.region),
            **describe_place(box.table, orjson.loads(sample.key)),
            "is_delete": sample.is_delete,
            "request": sample.request or None,
            "at": sample.at,
            "took_ms": round(1000 * sample.took_s, 1),
        }
        for box, sample in found[:MAX_SAMPLES]
    ]
