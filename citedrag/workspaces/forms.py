from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, UserCreationForm
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from citedrag.workspaces import throttle
from citedrag.workspaces.models import Invitation, Role, Token, User, Workspace


class NewUserForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request
        with throttle.signing_in(self.request, self.cleaned_data.get("username", "")):
            return super().clean()


class ChangePasswordForm(PasswordChangeForm):
    """Guesses at the old password count as tries at signing in."""

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_old_password(self) -> str:
        with throttle.signing_in(self.request, self.user.get_username()):
            return super().clean_old_password()


class InvitationForm(forms.ModelForm):
    class Meta:
        model = Invitation
        fields = ["email", "role"]
        labels = {"email": _("Email address (optional)")}


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name", "scope"]

    def __init__(self, data: Any, role: Role) -> None:
        super().__init__(data)
        scope: Any = self.fields["scope"]
        scope.choices = [(value, label) for value, label in scope.choices if value and value <= role]


class PreferencesForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["first_name", "last_name", "email", "language", "theme"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        language: Any = self.fields["language"]
        language.choices = [("", _("Follow the browser")), *settings.LANGUAGES]


class NewWorkspaceForm(forms.ModelForm):
    class Meta:
        model = Workspace
        fields = ["name"]


class WorkspaceSettingsForm(forms.ModelForm):
    class Meta:
        model = Workspace
        fields = ["name", "enrich_metadata"]
