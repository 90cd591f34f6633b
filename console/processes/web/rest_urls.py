"""The modules that hold REST endpoints. Each endpoint gives its own paths, with `@route`."""

from django.urls import include, path, re_path, register_converter
from django.urls.converters import StringConverter

from console.common.pages.frames import Frame
from console.common.rest.base import routes_in
from console.common.rest.views import SchemaEndpoint, UnknownEndpoint
from console.data.history.api import HistoryEndpoint
from console.data.tables.directory import NAME_PATTERN
from console.designer.web.api import DesignsEndpoint
from console.traffic.designs.sources import design_of_table
from console.traffic.requests.writers import look_up

_MODULES = (
    "console.access.accounts.api",
    "console.access.accounts.enabling_api",
    "console.access.accounts.keys_api",
    "console.access.audit.api",
    "console.cluster.faults.api",
    "console.cluster.web.api",
    "console.cluster.web.regions_api",
    "console.cluster.web.ring_api",
    "console.data.backups.api",
    "console.data.backups.recovery_api",
    "console.data.capacity.api",
    "console.data.history.api",
    "console.data.leaderless.api",
    "console.data.queues.api",
    "console.data.regions.losses_api",
    "console.data.sandboxes.api",
    "console.data.searches.api",
    "console.data.sequences.api",
    "console.data.tables.api.indexes",
    "console.data.tables.api.options",
    "console.data.tables.api.statements",
    "console.data.tables.api.streams",
    "console.data.tables.api.tables",
    "console.data.transfers.api",
    "console.data.triggers.api",
    "console.data.bulk.api",
    "console.designer.costs.api",
    "console.designer.web.api",
    "console.designer.web.files_api",
    "console.designer.web.triggers_api",
    "console.lab.demo.api",
    "console.lab.drills.api",
    "console.lab.drills.reports.api",
    "console.lab.experiments.api",
    "console.lab.schedules.api",
    "console.lab.shakes.api",
    "console.lab.verify.api",
    "console.operate.rebuilds.api",
    "console.operate.replication.api",
    "console.operate.scrub.api",
    "console.traffic.insights.api",
    "console.traffic.designs.api",
    "console.traffic.patterns.api",
    "console.traffic.recordings.api",
    "console.traffic.recordings.files_api",
    "console.traffic.requests.api",
    "console.traffic.what_if.api",
)

DesignsEndpoint.design_of_table = design_of_table
HistoryEndpoint.look_up = look_up

for _name, _regex in {"table": NAME_PATTERN, "number": "[0-9]{1,18}"}.items():
    register_converter(type(_name, (StringConverter,), {"regex": _regex}), _name)

_version_1 = [
    *(route for module in _MODULES for route in routes_in(module)),
    path("schema/", SchemaEndpoint.as_view({"get": "retrieve"}), name="schema"),
    re_path("", UnknownEndpoint.as_view({"get": "retrieve"})),
]

app_name = "rest"
urlpatterns = [
    path("api/v1/", include(_version_1)),
    path("reference/", Frame.as_view(template_name="reference.html"), name="reference"),
]
