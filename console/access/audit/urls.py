from django.urls import path

from console.access.audit.views import audit

app_name = "audit"
urlpatterns = [path("audit/", audit, name="list")]
