from django.urls import path

from console.operate.scrub.views import scrub_list

app_name = "scrub"
urlpatterns = [path("scrubs/", scrub_list, name="list")]
