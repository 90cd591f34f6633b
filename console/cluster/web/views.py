"""The cluster's pages. Each gives the frame and the first state; js/cluster/ keeps it current."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from console.cluster import events, faults
from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.cluster.fault_kinds import Family, kinds_of
from console.cluster.models import Node, Range
from console.cluster.nodes import outside
from console.cluster.ring import progress
from console.cluster.ring.proposals import MAX_WEIGHT
from console.common import live_sections
from console.common.launching.protocol import ZONES
from console.common.roles import Role, requires
from storeengine.wire.fault_rules import operations_for


@require_safe
@requires(Role.VIEWER)
def overview(request: HttpRequest) -> HttpResponse:
    try:
        window_s = live_sections.parse_window(request.GET.get("window"))
    except ValueError:
        return redirect("cluster:overview")
    return _render(
        request,
        "overview",
        live=live_sections.first_values("events,demo,metrics", window_s),
        window_s=window_s,
        window_label=live_sections.WINDOWS_S[window_s],
        windows=live_sections.WINDOWS_S,
    )


@require_safe
@requires(Role.VIEWER)
def node_list(request: HttpRequest) -> HttpResponse:
    return _render(request, "nodes")


@require_safe
@requires(Role.VIEWER)
def node_detail(request: HttpRequest, name: str) -> HttpResponse:
    # Events and reports go on linking to a node that has left.
    node = Node(name=name) if name in progress.departed() else get_object_or_404(Node, name=name)
    address = outside.address(node.url) if node.url and not node.managed else None
    return _render(
        request,
        "node",
        node=node,
        address=address,
        live={"events": events.recent(nodes__contains=[name])},
    )


@require_safe
@requires(Role.VIEWER)
def range_list(request: HttpRequest) -> HttpResponse:
    return _render(request, "ranges")


@require_safe
@requires(Role.VIEWER)
def range_detail(request: HttpRequest, range_id: int) -> HttpResponse:
    found = get_object_or_404(Range, id=range_id)
    return _render(request, "range", range=found, live={"events": events.recent(ranges__contains=[range_id])})


@require_safe
@requires(Role.VIEWER)
def fault_list(request: HttpRequest) -> HttpResponse:
    tables = entries.in_sandbox()
    indexes = {one.name: [index.name for index in one.definition.global_indexes] for one in tables}
    nodes = list(Node.objects.values("name", "zone"))
    operations = {kind: operations_for(kind) for kind in kinds_of(Family.API)}
    places = {"nodes": nodes, "indexes": dict(sorted(indexes.items())), "operations": operations}
    regions = region_list.names()
    return _render(request, "faults", places=places | {"regions": regions})


def fault_context() -> dict[str, object]:
    """What a page that extends cluster/base.html needs for the buttons that set faults."""
    return {"fault_limits": {"max_seconds": faults.MAX_SECONDS}}


def _render(request: HttpRequest, page: str, **context: object) -> HttpResponse:
    ring_limits = {
        "max_weight": MAX_WEIGHT,
        "usual_zones": ZONES,
        "has_launcher": settings.RINGSIDE_LAUNCHER_SOCKET is not None,
    }
    return render(request, f"cluster/{page}.html", {**fault_context(), "ring_limits": ring_limits, **context})
