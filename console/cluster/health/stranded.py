"""The ranges that will not serve however long a start waits, as most of their disks are lost or broken."""

from collections.abc import Collection

from console.cluster.control.ring_records import route_of
from console.cluster.health import surveys
from console.cluster.ring import wipes
from console.cluster.ring.layout import Layout
from storeengine.items.types import Document


def look(broken: Collection[str], since: float) -> Document:
    """`broken` are the launcher's nodes that cannot start. A report must be newer than `since`."""
    layout, report = Layout.read(), surveys.latest()
    if report is not None and report["observed_at"] < since:
        report = None
    down = {node["name"] for node in report["nodes"] if node["state"] == "down"} if report else set()
    # Nobody can tell when a server of somebody's own will be back.
    able = {
        node.member
        for name, node in layout.nodes.items()
        if not (name in broken or wipes.is_wiped(node) or (name in down and not node.managed))
    }
    stranded = [one.id for one in layout.ranges if route_of(one).is_lost(able)]
    others_serve = (
        report is not None
        and report["processes"]["api"] > 0
        and all(one["id"] in stranded or one["state"] != "unavailable" for one in report["ranges"])
    )
    return {"stranded": len(stranded), "ranges": len(layout.ranges), "others_serve": others_serve}
