from django.urls import path

from console.lab.experiments import views

app_name = "experiments"
urlpatterns = [
    path("", views.ListPage.as_view(), name="list"),
    path("<slug:name>/", views.ExperimentPage.as_view(), name="experiment"),
]
