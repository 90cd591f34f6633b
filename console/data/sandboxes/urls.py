from django.urls import path

from console.common.pages.frames import Frame

app_name = "sandboxes"
urlpatterns = [path("sandboxes/", Frame.as_view(template_name="sandboxes/list.html"), name="list")]
