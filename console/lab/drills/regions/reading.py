"""Reading a run's trail and its global tables, once its traffic has ended."""

from collections import defaultdict
from collections.abc import Sequence

import orjson

from console.cluster import runtime
from console.cluster.catalog import region_list
from console.cluster.fault_kinds import Family, kinds_of
from console.data.regions import settling
from console.data.regions.models import LostWrite
from console.lab.drills import recovery
from console.lab.drills.regions.account import Account, Ending, Failovers, Landed, Waits
from console.lab.drills.report import Report
from console.traffic.model.experience import in_order
from console.traffic.model.steps import Stretch, is_work
from console.traffic.model.touches import digest_of
from console.traffic.recordings.files.wording import printable
from console.traffic.trails import lifecycle as trails
from storeengine import regions
from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.operations.storage.stamps import membership_of

_SETTLING_S = 60
_LOOKS = 3
_MAX_ITEMS = 200_000


def add_to(report: Report, trail: int, prefix: str, waits: Waits) -> None:
    """For the global tables whose names start with `prefix`."""
    origin, whole = report["origin"] or 0, Stretch(is_complete=trails.stop(trail))
    writes: list[Landed] = []
    failovers = Failovers(origin)
    for step in in_order(trails.stretches(trail), whole):
        writes += (Landed(one, step.id, step.at) for one in step.descents if one.table.startswith(prefix))
        if is_work(whole.patterns[step.pattern]):
            failovers.note(step)
    endings = {one.descent.group: Ending(printable(one.descent.table.removeprefix(prefix))) for one in writes}
    replicas = settling.replicas(prefix)
    is_settled = _settle(replicas)
    groups: defaultdict[str, list[Table]] = defaultdict(list)
    for table in replicas:
        groups[membership_of(table).group].append(table)
    for group, tables in groups.items():
        endings[group] = _ending(group, tables, prefix, is_settled=is_settled)
    account = Account(report["faults"], origin, waits, region_list.name_of(regions.HOME))
    report["regions"] = account.of(writes, endings, is_complete=whole.is_complete, is_settled=is_settled)
    kinds = {fault["body"]["kind"] for fault in report["faults"]}
    if report["watches"] and "outage" in kinds and kinds <= {*kinds_of(Family.REGION)}:
        for fault in report["faults"]:
            fault["recovery"] = recovery.of_fault(fault, (), failovers.waits, ())
        report["recovery"] = recovery.overall(failovers.waits, report["faults"])


def _settle(tables: Sequence[Table]) -> bool:
    try:
        settling.wait_until_settled(tables, _SETTLING_S)
    except RequestError:
        return False
    return True


def _ending(group: str, tables: Sequence[Table], prefix: str, *, is_settled: bool) -> Ending:
    serving = [one for one in tables if not membership_of(one).is_witness]
    lost = LostWrite.objects.filter(group=group)
    columns = lost.values_list("at_us", "region", "request", "winner_at_us", "winner_region")
    return Ending(
        printable(tables[0].name.removeprefix(prefix)),
        [region_list.name_of(one.region) for one in sorted(serving, key=lambda one: one.id)],
        _differing(serving) if is_settled else None,
        {((at_us, region), request): (won_us, winner) for at_us, region, request, won_us, winner in columns},
    )


def _differing(tables: Sequence[Table]) -> int | None:
    """Watched traffic goes on, so only a difference that outlasts the delivery of all writes counts."""
    lasting: set[tuple[bytes, tuple[str | None, ...]]] | None = None
    try:
        for _ in range(_LOOKS):
            copies = [_digests(one) for one in tables]
            if any(len(one) > _MAX_ITEMS for one in copies):
                return None
            states = {(key, tuple(one.get(key) for one in copies)) for key in set().union(*copies)}
            found = {(key, held) for key, held in states if len(set(held)) > 1}
            if not (lasting := found if lasting is None else found & lasting):
                break
            settling.wait_until_settled(tables, _SETTLING_S)
    except RequestError:
        return None
    return len(lasting or ())


def _digests(table: Table) -> dict[bytes, str]:
    names, digests = [one.name for one in table.definition.keys.attributes], dict[bytes, str]()
    request: Document = {"TableName": table.name, "ConsistentRead": True}
    with regions.entered(table.region):
        while len(digests) <= _MAX_ITEMS:
            page = runtime.call("Scan", request)
            for item in page["Items"]:
                text = orjson.dumps(item, option=orjson.OPT_SORT_KEYS)
                digests[orjson.dumps([item[name] for name in names])] = digest_of(text)
            if "LastEvaluatedKey" not in page:
                break
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
    return digests
