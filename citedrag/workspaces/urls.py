from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from citedrag.workspaces.views import account, workspace

app_name = "workspaces"

urlpatterns = [
    path("", workspace.home, name="home"),
    path("login", LoginView.as_view(template_name="workspaces/login.html", next_page="workspaces:home"), name="login"),
    path("logout", LogoutView.as_view(next_page="workspaces:login"), name="logout"),
    path("setup/<str:token>", account.first_admin, name="setup"),
    path("preferences", account.preferences, name="preferences"),
    path("workspaces/new", workspace.create, name="create"),
    path("w/<slug:slug>/settings", workspace.settings, name="settings"),
    path("w/<slug:slug>/settings/clear", workspace.clear, name="clear"),
    path("w/<slug:slug>/settings/delete", workspace.delete, name="delete"),
]
