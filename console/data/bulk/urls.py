from django.urls import path

from console.common.pages.frames import Frame

app_name = "bulk"
urlpatterns = [
    path("bulk-edits/", Frame.as_view(template_name="bulk/list.html"), name="list"),
    path("bulk-edits/<int:edit_id>/", Frame.as_view(template_name="bulk/edit.html"), name="edit"),
]
