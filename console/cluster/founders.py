"""The nodes that a deployment starts with, as RINGSIDE_NODES lists them."""

from console.cluster import outside
from console.cluster.bootstrap import NodeServer
from console.cluster.ring.proposals import MAX_NODES, check_name
from storeengine.ring.plans import RingError

_FORM = "ZONE=URL for each node, separated by white space"


def checked(listing: str) -> list[NodeServer]:
    """Raises RingError unless every node can be used. Nothing is written, and no message quotes a URL."""
    entries = listing.split()
    if not entries:
        raise RingError(f"There is no ring yet. Set RINGSIDE_NODES to {_FORM}.")
    if len(entries) > MAX_NODES:
        raise RingError(
            f"RINGSIDE_NODES has {len(entries)} entries, and a ring has at most {MAX_NODES} nodes."
        )
    return [_checked(number, entry) for number, entry in enumerate(entries, 1)]


def _checked(number: int, entry: str) -> NodeServer:
    zone, equals, url = entry.partition("=")
    try:
        if not equals or "://" in zone:
            raise RingError(f"It names no zone. Give {_FORM}.")
        check_name("zone", zone)
        outside.check(url)
    except (RingError, outside.UnusableServerError) as error:
        raise RingError(f"Entry {number} of RINGSIDE_NODES is refused. {error}") from None
    return NodeServer(f"n{number}", zone, url)
