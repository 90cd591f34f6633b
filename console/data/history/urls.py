from django.urls import re_path

from console.data.history.views import ChangesPage
from console.data.tables.directory import NAME_PATTERN
from console.data.tables.views import TablePage

_TABLE = f"^tables/(?P<name>{NAME_PATTERN})"

app_name = "history"
urlpatterns = [
    re_path(f"{_TABLE}/changes/$", ChangesPage.as_view(), name="changes"),
    re_path(f"{_TABLE}/item/history/$", TablePage.as_view(template_name="history/item.html"), name="item"),
]
