"""Whether a node's disk can be spared.

A crashed, frozen or split-off node still has its copies. One that is wiped has not, and one that is
silent for no known reason, corrupted or rolled back may not. This guard reads the list of faults;
nothing that serves requests does.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from console.cluster import runtime
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Disk, Fault, Node, RingChange
from console.cluster.ring import holdings
from console.cluster.ring.layout import Layout
from storeengine.items.schema import Table
from storeengine.leader.topology import Route
from storeengine.leaderless.replicas import leaderless, settings_of
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary
from storeengine.ring.plans import RingError

_Held = Mapping[str, Mapping[Shelf, ShelfSummary]]

# PostgreSQL flushes a buffered write within 0.6 s. The rest is for a busy disk.
FLUSH_TIME = timedelta(seconds=5)
# How long after the end of a roll-back the node may still answer as its old self.
_NOTICE_TIME = timedelta(seconds=10)


def check(*nodes: Node, expendable: Collection[str] = (), is_later: bool = False) -> None:
    """Raise RingError if deleting these nodes' files at once could destroy the last copy of anything.

    `expendable` names tables that need no protection. If the loss `is_later`, it takes writes yet to come.
    """

    async def look(cluster: ClusterClient) -> tuple[Mapping[int, Table], _Held]:
        # The cache may not have heard of a setting that was changed a moment ago.
        await cluster.catalog.hear("")
        return leaderless(cluster.catalog.tables), await holdings.shelves(cluster)

    doomed = [node.name for node in nodes if not is_wiped(node)]
    if not doomed:
        return
    tables, held = runtime.run(look)
    tables = {table_id: table for table_id, table in tables.items() if table.name not in expendable}
    layout = Layout.read()
    others = [other for other in layout.nodes.values() if other.name not in doomed]
    unsound = {other.name for other in others if _is_unsound(other)}
    unknown = {*unsound, *(doomed if is_later else ())}
    held = {name: shelves for name, shelves in held.items() if name not in unknown}
    doubtful = [
        other.name
        for other in others
        if other.name in unsound or not _has_its_disk(other, answers=other.name in held)
    ]
    # What a flapping node shows of a buffered table may be in memory only, and go with its next crash.
    flapping = {other.name for other in others if _in_force(other, "flap")}
    buffered = {table_id for table_id, table in tables.items() if _may_be_buffered(table)}
    held = {
        name: {
            shelf: one
            for shelf, one in shelves.items()
            if name not in flapping or shelf.table_id not in buffered
        }
        for name, shelves in held.items()
    }
    risk = _range_at_risk(layout, {other.member for other in others if other.name not in doubtful})
    for name in doomed:
        companions = set(doomed) - {name}
        lasting = {other: shelves for other, shelves in held.items() if other not in companions}
        risk = risk or table_at_risk(name, tables, lasting, [*doubtful, *companions])
    if risk:
        because = f", as {' and '.join(doubtful)} may have lost theirs" if doubtful else ""
        raise RingError(f"{' and '.join(doomed)} may hold the last copy of data in {risk}{because}.")


def check_crash(*nodes: Node, expendable: Collection[str] = ()) -> None:
    """Raise RingError if these nodes may have the last copy of a write in memory only.

    A buffered write is on one disk when it is acknowledged, so that takes a wipe a moment before.
    """
    lately = timezone.now() - FLUSH_TIME
    wipe = Fault.objects.filter(kind__in=("wipe", "corrupt"), started_at__gt=lately).first()
    names = [node.name for node in nodes if not is_wiped(node)]
    if wipe is None or not names:
        return
    for table in leaderless(entries.everywhere()).values():
        if _may_be_buffered(table) and table.name not in expendable:
            raise RingError(
                f"So soon after the {wipe}, {' and '.join(names)} may hold the last copy of data in "
                f"table {table.name} in memory only."
            )


def risk_of_forgetting(node: Node, silent: Collection[str]) -> str | None:
    """What may be lost with a node that is down, and whose ranges have moved. `silent` are node names."""
    if is_wiped(node):
        return None
    return table_at_risk(node.name, leaderless(entries.everywhere()), {}, set(silent) - {node.name})


def table_at_risk(
    name: str, tables: Mapping[int, Table], held: _Held, doubtful: Collection[str]
) -> str | None:
    """`held` has the shelves of each node that answers."""
    for table in tables.values():
        # Every row is on that many disks, though not always the same ones.
        is_doubled = table.sure_copies - len(doubtful) >= 2
        if name not in held and not is_doubled:
            return f"table {table.name}"
        for shelf, mine in held.get(name, {}).items():
            if shelf.table_id == table.id:
                copies = [
                    theirs[shelf] for other, theirs in held.items() if other != name and shelf in theirs
                ]
                # With no other copy at all, a loss that has yet to be noticed has undone that promise.
                if not (any(copy.digest == mine.digest for copy in copies) or (is_doubled and copies)):
                    return f"table {table.name}"
    return None


def _may_be_buffered(table: Table) -> bool:
    return table.was_buffered or settings_of(table).buffered


def _range_at_risk(layout: Layout, intact: Collection[str]) -> str | None:
    """Only a majority of a range's members is sure to hold all that was acknowledged."""
    for one in layout.ranges:
        if not Route(one.id, one.epoch, "", tuple(one.members), tuple(one.incoming)).is_quorum(intact):
            return f"range {one.id}"
    return None


def _has_its_disk(node: Node, *, answers: bool) -> bool:
    return answers or (_in_force(node, "crash", "flap", "freeze") and not is_wiped(node))


def _in_force(node: Node, *kinds: str) -> bool:
    return _faults_on(node, *kinds).filter(ends_at__gt=timezone.now()).exists()


def _faults_on(node: Node, *kinds: str) -> QuerySet[Fault]:
    return Fault.objects.filter(Q(node=node.name) | Q(nodes_hit__contains=[node.name]), kind__in=kinds)


def is_wiped(node: Node) -> bool:
    """Whether the disk that the ring knows it by has been wiped."""
    return _on_its_disk(node, "wipe").exists()


def _is_unsound(node: Node) -> bool:
    """Whether it may lack some of what it says it holds, now or when a fault ends."""
    roll_backs = _on_its_disk(node, "roll-back").filter(ends_at__gt=timezone.now() - _NOTICE_TIME)
    corruptions = _on_its_disk(node, "corrupt")
    if disk := Disk.objects.filter(incarnation=node.incarnation, sound_start__isnull=False).first():
        corruptions = corruptions.filter(started_at__gt=disk.sound_start)
    return roll_backs.exists() or corruptions.exists()


def _on_its_disk(node: Node, kind: str) -> QuerySet[Fault]:
    faults = _faults_on(node, kind)
    if arrival := RingChange.objects.filter(id=node.generation).first():
        return faults.filter(started_at__gt=arrival.started_at)
    return faults
