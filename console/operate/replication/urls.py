from django.urls import path

from console.operate.replication import views

app_name = "replication"
urlpatterns = [
    path("replication/", views.replication, name="page"),
    path("regions/", views.regions, name="regions"),
    path("inspector/", views.inspector, name="inspector"),
]
