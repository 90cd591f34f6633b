from django.urls import path, re_path

from console.common.pages.frames import Frame
from console.data.tables.directory import names
from console.designer.designs.storage import ID_PATTERN
from console.designer.web import views

_list = Frame.as_view(template_name="designs/list.html", extra_context={"live_tables": names})

app_name = "designs"
urlpatterns = [
    path("", _list, name="list"),
    re_path(f"^(?P<id>{ID_PATTERN})/$", views.EditorPage.as_view(), name="editor"),
    re_path(
        f"^(?P<id>{ID_PATTERN})/compare/(?P<other>{ID_PATTERN})/$",
        views.ComparisonPage.as_view(),
        name="comparison",
    ),
]
