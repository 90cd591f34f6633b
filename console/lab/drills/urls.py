from django.urls import path, re_path

from console.lab.drills import views

app_name = "drills"
urlpatterns = [
    path("", views.drills, name="list"),
    path("new/", views.new, name="new"),
    path("runs/", views.runs, name="runs"),
    re_path("^runs/(?P<pk>[0-9]{1,18})/$", views.run, name="run"),
    path("compare/", views.compare, name="compare"),
    path("<slug:name>/edit/", views.edit, name="edit"),
]
