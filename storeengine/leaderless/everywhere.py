"""Reading a table's rows from every node, for copies that must miss no acknowledged write.

R replies do not give that: stand-ins may hold a write that no home has yet, and R + W need not exceed N.
"""

from storeengine.errors import StaleSchemaError, UnavailableError
from storeengine.items.schema import Table
from storeengine.leaderless.coordinator import Piece, joined_piece
from storeengine.leaderless.replicas import Replicas, settings_of
from storeengine.nodes.errors import NodeError
from storeengine.nodes.records import Span
from storeengine.nodes.versioned_calls import Fetch, RowsReply
from storeengine.nodes.versioned_rows import Shelf, Verdict
from storeengine.ring.members import node_name


async def read_everywhere(replicas: Replicas, table: Table, range_id: int, span: Span) -> Piece:
    """The start of a span. Raises UnavailableError while W nodes or more are silent."""
    shelf, w = Shelf(table.id, range_id), settings_of(table).w
    nodes, homes = set(replicas.topology.zone_of), replicas.preference(table, shelf).homes
    # Homes last: a hint leaves its node only once they all have it, so it cannot slip between the two.
    replies = await _ask(replicas, nodes.difference(homes), Fetch(shelf, span))
    replies |= await _ask(replicas, set(homes), Fetch(shelf, span))
    if replicas.preference(table, shelf).homes != homes:
        raise UnavailableError(f"Range {range_id} is moving.")
    if len(silent := sorted(map(node_name, nodes - replies.keys()))) >= w:
        raise UnavailableError(
            f"The table {table.name} has W = {w}, so a write may be only on nodes that do not answer: "
            f"{', '.join(silent)}."
        )
    return joined_piece(span, replies.values())


async def _ask(replicas: Replicas, nodes: set[str], call: Fetch) -> dict[str, RowsReply]:
    deadline = replicas.deadline()
    replies = {}
    for node, pending in [(node, replicas.ask(node, call, deadline)) for node in sorted(nodes)]:
        try:
            replies[node] = await pending
        except NodeError:
            continue
    if any(reply.verdict is Verdict.DELETED for reply in replies.values()):
        raise StaleSchemaError("The table has been deleted.")
    return replies
