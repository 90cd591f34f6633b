from django.urls import path

from console.common.pages.frames import Frame

app_name = "recordings"
urlpatterns = [
    path("traffic/recordings/", Frame.as_view(template_name="traffic/recordings.html"), name="list"),
    path(
        "traffic/recordings/<int:recording_id>/",
        Frame.as_view(template_name="traffic/recording.html"),
        name="recording",
    ),
]
