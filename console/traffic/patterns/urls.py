from django.urls import path

from console.common.pages.frames import Frame

app_name = "patterns"
urlpatterns = [
    path("traffic/", Frame.as_view(template_name="traffic/patterns.html"), name="list"),
    path("traffic/patterns/<slug:id>/", Frame.as_view(template_name="traffic/pattern.html"), name="pattern"),
]
