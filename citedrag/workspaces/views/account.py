from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from citedrag.workspaces import setup
from citedrag.workspaces.forms import NewUserForm, PreferencesForm


def first_admin(request: Any, token: str) -> HttpResponse:
    setup.check_link(token)
    form = NewUserForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        setup.create_first_admin(token, user)
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect("workspaces:home")
    return render(request, "workspaces/setup.html", {"form": form})


@login_required
def preferences(request: Any) -> HttpResponse:
    form = PreferencesForm(request.POST or None, instance=request.user)
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("workspaces:preferences")
    return render(request, "workspaces/preferences.html", {"form": form})
