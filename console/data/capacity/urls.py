from django.urls import re_path

from console.data.capacity.views import MetricsPage
from console.data.tables.directory import NAME_PATTERN

app_name = "capacity"
urlpatterns = [re_path(f"^(?P<name>{NAME_PATTERN})/metrics/$", MetricsPage.as_view(), name="table")]
