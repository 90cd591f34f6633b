from django.urls import path

from console.data.backups import views

app_name = "backups"
urlpatterns = [path("backups/", views.ListPage.as_view(), name="list")]
