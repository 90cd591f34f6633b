from django.urls import path, re_path

from console.common.pages.frames import Frame

app_name = "patterns"
urlpatterns = [
    path("traffic/", Frame.as_view(template_name="traffic/patterns.html"), name="list"),
    re_path(
        "^traffic/patterns/(?P<id>[0-9a-f]{16})/$",
        Frame.as_view(template_name="traffic/pattern.html"),
        name="pattern",
    ),
]
