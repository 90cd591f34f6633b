from django.urls import include, path

from console.accounts.views import SignInPage, SignOut
from console.monitoring import probes
from console.monitoring.api import PrometheusEndpoint
from console.web import views
from console.web.connect import connect

urlpatterns = [
    path("healthz", probes.healthz),
    path("readyz", probes.readyz),
    path("metrics", PrometheusEndpoint.as_view({"get": "retrieve"})),
    path("sign-in/", SignInPage.as_view(), name="sign-in"),
    path("sign-out/", SignOut.as_view(), name="sign-out"),
    path("", include("console.accounts.urls")),
    path("", include("console.audit.urls")),
    path("connect/", connect, name="connect"),
    path("designs/", include("console.designs.urls")),
    path("drills/", include("console.drills.urls")),
    path("experiments/", include("console.experiments.urls")),
    path("", include("console.schedules.urls")),
    path("", include("console.scrub.urls")),
    path("", include("console.backups.urls")),
    path("", include("console.queues.urls")),
    path("", include("console.sequences.urls")),
    path("", include("console.costs.urls")),
    path("tables/", include("console.capacity.urls")),
    path("tables/", include("console.tables.urls")),
    path("", include("console.replication.urls")),
    path("", include("console.leaderless.urls")),
    path("", include("console.transfers.urls")),
    path("", include("console.rest.urls")),
    path("", include("console.cluster.urls")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
