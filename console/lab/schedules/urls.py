from django.urls import path

from console.lab.schedules.views import SchedulesPage

app_name = "schedules"
urlpatterns = [path("schedules/", SchedulesPage.as_view(), name="list")]
