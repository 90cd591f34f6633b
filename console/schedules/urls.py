from django.urls import path

from console.schedules.views import SchedulesPage

app_name = "schedules"
urlpatterns = [path("schedules/", SchedulesPage.as_view(), name="list")]
