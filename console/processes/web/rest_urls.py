from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from console.access.accounts import api as accounts
from console.access.accounts.enabling_api import EnablingEndpoint
from console.access.accounts.keys_api import KeysEndpoint
from console.access.audit.api import AuditEndpoint
from console.cluster.faults.api import FaultsEndpoint
from console.cluster.web import api as cluster
from console.cluster.web import ring_api
from console.common.pages.frames import Frame
from console.common.rest.views import SchemaEndpoint, UnknownEndpoint
from console.data.backups.api import BackupsEndpoint
from console.data.capacity.api import TableMetricsEndpoint
from console.data.leaderless import api as leaderless
from console.data.queues.api import QueuesEndpoint
from console.data.sequences.api import SequencesEndpoint
from console.data.tables.api import indexes, options, statements, streams, tables
from console.data.tables.directory import NAME_PATTERN
from console.data.transfers import api as transfers
from console.designer.web import files_api as design_files
from console.designer.web.api import DesignsEndpoint
from console.lab.demo.api import DemoEndpoint
from console.lab.drills import api as drills
from console.lab.drills.reports import api as reports
from console.lab.experiments import api as experiments
from console.lab.schedules.api import SchedulesEndpoint
from console.lab.verify import api as verify
from console.operate.rebuilds.api import RebuildsEndpoint
from console.operate.replication import api as replication
from console.operate.scrub.api import ScrubsEndpoint

_router = SimpleRouter()
_router.register("nodes", ring_api.NodesEndpoint, "node")
_router.register("moves", ring_api.MovesEndpoint, "move")
_router.register("ranges", ring_api.RangesEndpoint, "range")
_router.register("rebuilds", RebuildsEndpoint, "rebuild")
_router.register("scrubs", ScrubsEndpoint, "scrub")
_router.register("events", cluster.EventsEndpoint, "event")
_router.register("faults", FaultsEndpoint, "fault")
_router.register("tables", tables.TablesEndpoint, "table")
_router.register("backups", BackupsEndpoint, "backup")
_router.register("designs", DesignsEndpoint, "design")
_router.register("conflicts", leaderless.ConflictsEndpoint, "conflict")
_router.register("statements", statements.StatementsEndpoint, "statement")
_router.register("transactions", statements.TransactionsEndpoint, "transaction")
_router.register("drills", drills.DrillsEndpoint, "drill")
_router.register("runs", drills.RunsEndpoint, "run")
_router.register("schedules", SchedulesEndpoint, "schedule")
_router.register("queues", QueuesEndpoint, "queue")
_router.register("sequences", SequencesEndpoint, "sequence")
_router.register("experiments", experiments.ExperimentsEndpoint, "experiment")
_router.register("experiment-runs", experiments.ExperimentRunsEndpoint, "experiment-run")
_router.register("transfers", transfers.TransfersEndpoint, "transfer")
_router.register("users", accounts.UsersEndpoint, "user")
_router.register("tokens", accounts.TokensEndpoint, "token")
_router.register("keys", KeysEndpoint, "key")
_router.register("audit", AuditEndpoint, "audit")

_of_one_table = [
    path("indexes/", indexes.IndexesEndpoint.as_view({"get": "list", "post": "create"})),
    re_path(
        f"^indexes/(?P<index>{NAME_PATTERN})/$",
        indexes.IndexesEndpoint.as_view({"get": "retrieve", "delete": "destroy"}),
    ),
    path("metrics/", TableMetricsEndpoint.as_view({"get": "retrieve"})),
    path("inspect/", replication.InspectionEndpoint.as_view({"post": "inspect"})),
    path("trace/", replication.TraceEndpoint.as_view({"post": "trace"})),
    path("siblings/", leaderless.SiblingsEndpoint.as_view({"post": "read"})),
    path("ttl/", options.TimeToLiveEndpoint.as_view({"get": "retrieve", "put": "update"})),
    path("tags/", options.TagsEndpoint.as_view({"get": "list", "post": "create"})),
    path("tags/<path:key>/", options.TagsEndpoint.as_view({"delete": "destroy"})),
    path("imports/", transfers.ImportsEndpoint.as_view({"post": "create"})),
    path("exports/", transfers.ExportsEndpoint.as_view({"post": "create"})),
    path("stream/", streams.StreamEndpoint.as_view({"post": "read"})),
]

_version_1 = [
    path("cluster/", cluster.ClusterEndpoint.as_view({"get": "retrieve"}), name="cluster"),
    path("metrics/", cluster.MetricsEndpoint.as_view({"get": "retrieve"}), name="metrics"),
    path("flows/", replication.FlowsEndpoint.as_view({"get": "retrieve"}), name="flows"),
    path("demo/", DemoEndpoint.as_view({"get": "retrieve", "put": "update"}), name="demo"),
    path("leaderless/risks/", leaderless.RisksEndpoint.as_view({"post": "assess"})),
    path("me/", accounts.MeEndpoint.as_view({"get": "retrieve"})),
    path("me/password/", accounts.MeEndpoint.as_view({"post": "change_password"})),
    path("enable/", EnablingEndpoint.as_view({"post": "enable"})),
    *design_files.ROUTES,
    *reports.ROUTES,
    *verify.ROUTES,
    path("", include("console.designer.costs.routes")),
    *_router.urls,
    re_path(f"^tables/(?P<name>{NAME_PATTERN})/", include(_of_one_table)),
    path("schema/", SchemaEndpoint.as_view({"get": "retrieve"}), name="schema"),
    re_path("", UnknownEndpoint.as_view({"get": "retrieve"})),
]

app_name = "rest"
urlpatterns = [
    path("api/v1/", include(_version_1)),
    path("reference/", Frame.as_view(template_name="reference.html"), name="reference"),
]
