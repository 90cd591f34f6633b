from django.urls import include, path

from console.access.accounts.views import SignInPage, SignOut
from console.common.pages import errors
from console.data.connect import connect
from console.operate.monitoring import probes
from console.operate.monitoring.api import PrometheusEndpoint
from console.operate.monitoring.prometheus import ClusterCollector
from console.operate.replication.prometheus import ReplicationCollector
from console.traffic.patterns.prometheus import OperationsCollector

_COLLECTORS = (ClusterCollector(), OperationsCollector(), ReplicationCollector())

urlpatterns = [
    path("healthz", probes.healthz),
    path("readyz", probes.readyz),
    path("metrics", PrometheusEndpoint.as_view({"get": "retrieve"}, collectors=_COLLECTORS)),
    path("sign-in/", SignInPage.as_view(), name="sign-in"),
    path("sign-out/", SignOut.as_view(), name="sign-out"),
    path("", include("console.access.accounts.urls")),
    path("", include("console.access.audit.urls")),
    path("connect/", connect, name="connect"),
    path("designs/", include("console.designer.web.urls")),
    path("drills/", include("console.lab.drills.urls")),
    path("shakes/", include("console.lab.shakes.urls")),
    path("experiments/", include("console.lab.experiments.urls")),
    path("", include("console.lab.schedules.urls")),
    path("", include("console.traffic.patterns.urls")),
    path("", include("console.traffic.recordings.urls")),
    path("", include("console.traffic.requests.urls")),
    path("", include("console.operate.scrub.urls")),
    path("", include("console.traffic.what_if.urls")),
    path("", include("console.data.backups.urls")),
    path("", include("console.data.history.urls")),
    path("", include("console.data.queues.urls")),
    path("", include("console.data.sandboxes.urls")),
    path("", include("console.data.sequences.urls")),
    path("", include("console.data.triggers.urls")),
    path("", include("console.designer.costs.urls")),
    path("tables/", include("console.data.capacity.urls")),
    path("tables/", include("console.data.tables.urls")),
    path("", include("console.operate.replication.urls")),
    path("", include("console.data.leaderless.urls")),
    path("", include("console.data.transfers.urls")),
    path("", include("console.data.bulk.urls")),
    path("", include("console.processes.web.rest_urls")),
    path("", include("console.cluster.web.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
