from django.urls import path

from console.access.accounts import views
from console.access.accounts.keys_page import key_list

app_name = "accounts"
urlpatterns = [
    path("account/", views.account, name="account"),
    path("session/", views.session),
    path("users/", views.user_list, name="users"),
    path("keys/", key_list, name="keys"),
]
