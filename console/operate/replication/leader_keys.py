"""What each replica of a leader table holds for one key. Looking changes nothing, not even an intent."""

import asyncio

from console.cluster.client.parts import ClusterClient
from console.operate.replication.holdings import holding
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document
from storeengine.leader.intents import Intent, intent_row
from storeengine.leader.topology import Route
from storeengine.nodes.calls import Read, ReadReply
from storeengine.nodes.errors import NodeError
from storeengine.nodes.records import LOG_START, LogPoint, Row, RowId, Span

TIMEOUT_S = 2.0


async def holdings(cluster: ClusterClient, route: Route, row: RowId) -> list[Document]:
    spans = [Span(*row), Span(*intent_row(row))]
    zone_of = cluster.topology.zone_of

    async def read_at(member: str, point: LogPoint) -> ReadReply | None:
        # A read adopts the point that it is offered for its own snapshot only, so any point is safe.
        call = Read(route.range_id, committed=point, spans=spans)
        deadline = asyncio.get_running_loop().time() + TIMEOUT_S
        try:
            # From the node's own zone, which no split cuts it off from.
            return await cluster.network.send(zone_of.get(member, ""), member, call, deadline)
        except NodeError:
            return None

    async def look(member: str, latest: ReadReply | None) -> Document:
        role = "leader" if member == route.leader else "follower" if member in route.members else "newcomer"
        committed = latest
        if latest and latest.state.mark < latest.state.last.position:
            latest, committed = await read_at(member, latest.state.last), await read_at(member, known)
        return holding(cluster, member, role, latest and committed and _held(row, committed, latest))

    members = [*route.voters, *route.learners]
    first = await asyncio.gather(*(read_at(member, LOG_START) for member in members))
    # A leader learns last that its entry is committed, so each replica is told what the others know.
    states = [reply.state for reply in first if reply]
    known = max((state.last for state in states if state.mark == state.last.position), default=LOG_START)
    return list(await asyncio.gather(*map(look, members, first)))


def _held(row: RowId, committed: ReadReply, latest: ReadReply) -> Document:
    if latest.state.mark <= committed.state.mark:
        latest = committed
    (settled, _), (newest, intents) = committed.spans, latest.spans
    versions = [_version(found, is_committed=True) for found in settled]
    if newest != settled:
        deletion = {"Item": None, "position": None, "committed": False}
        versions.append(_version(newest[0], is_committed=False) if newest else deletion)
    last = latest.state.last
    return {
        "versions": versions,
        "log": {"epoch": last.epoch, "position": last.position, "committed": committed.state.mark},
        "intent": _intent(row, Intent.decode(intents[0])) if intents else None,
    }


def _version(row: Row, *, is_committed: bool) -> Document:
    return {"Item": StoredItem(row.value).decode(), "position": row.version, "committed": is_committed}


def _intent(row: RowId, intent: Intent) -> Document:
    writes = intent.writes
    value = writes.get(row)
    return {
        "attempt": intent.attempt.id.hex(),
        "action": "check" if row not in writes else "put" if value else "delete",
        "Item": StoredItem(value).decode() if value else None,
    }
