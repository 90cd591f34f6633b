from django.urls import path

from console.common.pages.frames import Frame

app_name = "triggers"
urlpatterns = [path("triggers/", Frame.as_view(template_name="triggers/list.html"), name="list")]
