"""The nodes that a deployment starts with, as RINGSIDE_NODES lists them."""

from collections.abc import Iterator

from console.cluster.models import Node
from console.cluster.nodes import outside
from console.cluster.nodes.bootstrap import NodeServer
from console.cluster.ring.proposals import MAX_NODES, check_name
from console.common.notifications import Topic, notify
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


def renew_urls(listing: str) -> Iterator[str]:
    """Take a new user, password or option for each node at a listed address, and say what came of it.

    A node never follows an entry to another address. A copy of its disk there would pass for it, and lack
    writes that it has acknowledged.
    """
    urls = {}
    for number, entry in enumerate(listing.split(), 1):
        try:
            _, url = _zone_and_url(entry)
            urls[outside.checked_address(url)] = url
        except (RingError, outside.UnusableServerError) as error:
            yield f"Entry {number} of RINGSIDE_NODES is ignored. {error}"
    for node in Node.objects.filter(managed=False):
        url = urls.get(outside.address(node.url), node.url)
        if url == node.url:
            continue
        try:
            outside.check_holds(url, node)
        except outside.UnusableServerError as error:
            yield f"{node.name} keeps its URL. {error}"
        else:
            Node.objects.filter(name=node.name, incarnation=node.incarnation).update(url=url)
            notify(Topic.TOPOLOGY)
            yield f"{node.name} has a new URL."


def _checked(number: int, entry: str) -> NodeServer:
    try:
        zone, url = _zone_and_url(entry)
        check_name("zone", zone)
        outside.check(url)
    except (RingError, outside.UnusableServerError) as error:
        raise RingError(f"Entry {number} of RINGSIDE_NODES is refused. {error}") from None
    return NodeServer(f"n{number}", zone, url)


def _zone_and_url(entry: str) -> tuple[str, str]:
    zone, equals, url = entry.partition("=")
    if not equals or "://" in zone:
        raise RingError(f"It names no zone. Give {_FORM}.")
    return zone, url
