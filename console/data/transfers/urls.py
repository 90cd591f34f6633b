from django.urls import path, re_path

from console.common.pages.frames import Frame
from console.data.tables.directory import NAME_PATTERN, names
from console.data.transfers import views

_list = Frame.as_view(template_name="transfers/list.html", extra_context={"names": names})

app_name = "transfers"
urlpatterns = [
    path("transfers/", _list, name="list"),
    re_path(f"^tables/(?P<name>{NAME_PATTERN})/import/$", views.ImportPage.as_view(), name="import"),
    re_path(f"^tables/(?P<name>{NAME_PATTERN})/export/$", views.ExportPage.as_view(), name="export"),
]
