from django.urls import path

from console.access.accounts import views

app_name = "accounts"
urlpatterns = [
    path("account/", views.account, name="account"),
    path("session/", views.session),
    path("users/", views.user_list, name="users"),
    path("keys/", views.key_list, name="keys"),
]
