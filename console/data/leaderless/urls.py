from django.urls import path

from console.data.leaderless.views import ConflictsPage

app_name = "leaderless"
urlpatterns = [path("conflicts/", ConflictsPage.as_view(), name="conflicts")]
