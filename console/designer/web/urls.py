from django.urls import path, re_path

from console.designer.designs.storage import ID_PATTERN
from console.designer.web import views

app_name = "designs"
urlpatterns = [
    path("", views.ListPage.as_view(), name="list"),
    re_path(f"^(?P<id>{ID_PATTERN})/$", views.EditorPage.as_view(), name="editor"),
    re_path(
        f"^(?P<id>{ID_PATTERN})/compare/(?P<other>{ID_PATTERN})/$",
        views.ComparisonPage.as_view(),
        name="comparison",
    ),
]
