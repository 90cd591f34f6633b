from django.urls import path, re_path

from console.data.tables.directory import NAME_PATTERN
from console.data.transfers import views

app_name = "transfers"
urlpatterns = [
    path("transfers/", views.ListPage.as_view(), name="list"),
    re_path(f"^tables/(?P<name>{NAME_PATTERN})/import/$", views.ImportPage.as_view(), name="import"),
    re_path(f"^tables/(?P<name>{NAME_PATTERN})/export/$", views.ExportPage.as_view(), name="export"),
]
