from django.urls import path

from console.common.pages.frames import Frame

app_name = "what_if"
urlpatterns = [
    path(
        "traffic/recordings/<int:recording_id>/what-if/",
        Frame.as_view(template_name="traffic/what_if.html"),
        name="page",
    )
]
