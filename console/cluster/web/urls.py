from django.urls import path, re_path

from console.cluster.web import views

app_name = "cluster"
urlpatterns = [
    path("", views.overview, name="overview"),
    path("nodes/", views.node_list, name="nodes"),
    re_path(r"^nodes/(?P<name>[\w.-]+)/\Z", views.node_detail, name="node"),
    path("faults/", views.fault_list, name="faults"),
    path("ranges/", views.range_list, name="ranges"),
    path("ranges/<int:range_id>/", views.range_detail, name="range"),
]
