from django import forms
from django.contrib.auth.forms import UserCreationForm

from citedrag.workspaces.models import User, Workspace


class NewUserForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


class PreferencesForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["first_name", "last_name", "email", "language", "theme"]


class NewWorkspaceForm(forms.ModelForm):
    class Meta:
        model = Workspace
        fields = ["name"]


class WorkspaceSettingsForm(forms.ModelForm):
    class Meta:
        model = Workspace
        fields = ["name", "enrich_metadata"]
