from django.urls import path

from console.accounts import views

app_name = "accounts"
urlpatterns = [
    path("account/", views.account, name="account"),
    path("users/", views.user_list, name="users"),
]
