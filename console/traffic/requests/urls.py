from django.urls import path

from console.common.pages.frames import Frame

app_name = "requests"
urlpatterns = [
    path("requests/", Frame.as_view(template_name="traffic/requests.html"), name="list"),
    path("requests/<str:request_id>/", Frame.as_view(template_name="traffic/request.html"), name="detail"),
]
