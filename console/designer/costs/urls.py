from django.urls import path, re_path

from console.common.pages.frames import Frame
from console.data.capacity.views import MetricsPage
from console.data.tables.directory import NAME_PATTERN

app_name = "costs"
urlpatterns = [
    path("calculator/", Frame.as_view(template_name="costs/calculator.html"), name="calculator"),
    path("elasticity/", Frame.as_view(template_name="costs/elasticity.html"), name="elasticity"),
    path("prices/", Frame.as_view(template_name="costs/prices.html"), name="prices"),
    re_path(
        f"^tables/(?P<name>{NAME_PATTERN})/cost/$",
        MetricsPage.as_view(template_name="costs/table.html"),
        name="table",
    ),
]
