from django.contrib.auth.views import LogoutView
from django.urls import include, path

from citedrag.workspaces.views import account, people, tokens, workspace

app_name = "workspaces"

in_a_workspace = [
    path("settings", workspace.settings, name="settings"),
    path("settings/clear", workspace.clear, name="clear"),
    path("settings/delete", workspace.delete, name="delete"),
    path("members", people.index, name="members"),
    path("members/invite", people.invite, name="invite"),
    path("members/invite/<uuid:invitation_id>/withdraw", people.withdraw, name="withdraw"),
    path("members/<int:user_id>/role", people.set_role, name="set_role"),
    path("members/<int:user_id>/remove", people.remove, name="remove_member"),
    path("tokens", tokens.index, name="tokens"),
    path("tokens/<uuid:token_id>/revoke", tokens.revoke, name="revoke_token"),
]

urlpatterns = [
    path("", workspace.home, name="home"),
    path("login", account.SignIn.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("forgot-password", account.forgot_password, name="forgot"),
    path("reset/<uidb64>/<token>", account.ResetPassword.as_view(), name="reset"),
    path("setup/<str:token>", account.first_admin, name="setup"),
    path("invitation/<str:secret>", people.invitation, name="invitation"),
    path("preferences", account.preferences, name="preferences"),
    path("preferences/password", account.ChangePassword.as_view(), name="password"),
    path("workspaces/new", workspace.create, name="create"),
    path("w/<slug:slug>/", include(in_a_workspace)),
]
