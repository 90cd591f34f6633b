"""Keeps an eventually consistent read from going back past the reset or restore that filled its table."""

from functools import partial

from storeengine import traces
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Caller, Coordinator
from storeengine.nodes.calls import Read
from storeengine.nodes.cut_calls import ReadBack
from storeengine.nodes.records import Row, Span
from storeengine.operations.storage.rows import schema_of


async def read_from_floor(
    coordinator: Coordinator, caller: Caller, table: Table, range_id: int, span: Span
) -> list[Row]:
    schema, floor = schema_of(table), table.floors[range_id]
    reply = await coordinator.ask_any(
        caller, range_id, partial(Read, range_id, None, schema=schema, spans=[span])
    )
    if reply.state.mark >= floor:
        traces.note_replica(*caller.served_by)
        return reply.spans[0]
    # This also makes later reads pass over a replica that is behind, unless a fault keeps them on it.
    latest = await coordinator.read_latest(caller, range_id, schema, [span])
    leader = caller.served_by
    # Such a fault is there to be seen, so the answer is as old as it may be.
    oldest = await coordinator.ask_any(
        caller, range_id, partial(ReadBack, range_id, position=floor, schema=schema, span=span)
    )
    if oldest.state.mark < floor:
        traces.note_replica(*leader)
        return latest.spans[0]
    node, role, _ = caller.served_by
    traces.note_replica(node, role, max(0, latest.state.mark - floor))
    return oldest.rows
