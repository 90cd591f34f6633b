from django.urls import path, re_path

from console.lab.shakes import views

app_name = "shakes"
urlpatterns = [
    path("", views.shakes, name="list"),
    re_path("^(?P<pk>[0-9]{1,18})/$", views.shake, name="shake"),
]
