from django.urls import include, path, re_path

from console.data.tables import views
from console.data.tables.directory import NAME_PATTERN

_of_one_table = [
    path("", views.TablePage.as_view(template_name="tables/items.html"), name="items"),
    path("item/", views.TablePage.as_view(template_name="tables/item.html"), name="item"),
    path("partiql/", views.TablePage.as_view(template_name="tables/partiql.html"), name="partiql"),
    path("indexes/", views.TablePage.as_view(template_name="tables/indexes.html"), name="indexes"),
    path("indexes/new/", views.AddIndexPage.as_view(), name="add-index"),
    path("stream/", views.TablePage.as_view(template_name="tables/stream.html"), name="stream"),
    path("settings/", views.SettingsPage.as_view(), name="settings"),
    path("overview/", views.OverviewPage.as_view(), name="overview"),
    path("delete/", views.DeletePage.as_view(), name="delete"),
]

app_name = "tables"
urlpatterns = [
    path("", views.ListPage.as_view(), name="list"),
    # No table's name holds a tilde, so "new" stays free.
    path("~new/", views.CreatePage.as_view(), name="create"),
    re_path(f"^(?P<name>{NAME_PATTERN})/", include(_of_one_table)),
]
