"""The REST routes about cost, under /api/v1/."""

from django.urls import path, re_path

from console.data.tables.directory import NAME_PATTERN
from console.designer.costs import api
from console.designer.designs.storage import ID_PATTERN

_DESIGN = f"^designs/(?P<design_id>{ID_PATTERN})"
_TABLE = f"^tables/(?P<name>{NAME_PATTERN})"

urlpatterns = [
    path("prices/", api.PricesEndpoint.as_view({"get": "retrieve", "put": "update"})),
    path("costs/calculate/", api.EstimatesEndpoint.as_view({"post": "calculate"})),
    path("costs/estimate/", api.EstimatesEndpoint.as_view({"post": "price"})),
    path("costs/elasticity/", api.ElasticityEndpoint.as_view({"post": "simulate"})),
    path("costs/curve/", api.CurveEndpoint.as_view({"post": "read"})),
    re_path(f"{_DESIGN}/estimate/$", api.EstimatesEndpoint.as_view({"get": "retrieve"})),
    re_path(f"{_TABLE}/cost/$", api.MeasuredCostEndpoint.as_view({"get": "retrieve"})),
    re_path(f"{_TABLE}/scaling/$", api.ScalingEndpoint.as_view({"get": "retrieve", "put": "update"})),
]
