from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext as _

from citedrag.text import storable
from citedrag.workspaces import audit, links, setup, throttle
from citedrag.workspaces.forms import ChangePasswordForm, NewUserForm, PreferencesForm, SignInForm
from citedrag.workspaces.models import User

AUDITED = ("first_name", "last_name", "email")


def first_admin(request: Any, token: str) -> HttpResponse:
    setup.check_link(token)
    form = NewUserForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        setup.create_first_admin(token, user)
        login(request, user)
        return redirect("workspaces:home")
    return render(request, "workspaces/setup.html", {"form": form})


@login_required
def preferences(request: Any) -> HttpResponse:
    form = PreferencesForm(request.POST or None, instance=User.objects.get(pk=request.user.pk))
    if form.is_valid():
        form.instance.save(update_fields=form.changed_data)  # a full save could undo an administrator's change
        if personal := {name: form.cleaned_data[name] for name in form.changed_data if name in AUDITED}:
            audit.record(request.user, "user.changed", user=request.user.username, changed=personal)
        messages.success(request, _("Saved."))
        return redirect("workspaces:preferences")
    return render(request, "workspaces/preferences.html", {"form": form})


class SignIn(auth.LoginView):
    template_name = "workspaces/login.html"
    form_class = SignInForm


def _note_new_password(request: Any, user: User) -> None:
    audit.record(user, "user.password_set", user=user.username)
    messages.success(request, _("Your password has been changed."))


class ChangePassword(auth.PasswordChangeView):
    template_name = "workspaces/password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("workspaces:preferences")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}

    def form_valid(self, form: Any) -> HttpResponse:
        _note_new_password(self.request, form.user)
        return super().form_valid(form)


class ResetPassword(auth.PasswordResetConfirmView):
    template_name = "workspaces/password.html"
    post_reset_login = True
    success_url = reverse_lazy("workspaces:home")

    def form_valid(self, form: Any) -> HttpResponse:
        _note_new_password(self.request, form.user)
        return super().form_valid(form)


def forgot_password(request: Any) -> HttpResponse:
    if request.method == "POST" and settings.EMAIL_HOST:
        address = storable(request.POST.get("email", "")).strip()
        throttle.asking_for_a_link(request, address)
        for user in User.objects.filter(email__iexact=address, is_active=True).exclude(email=""):
            if user.has_usable_password():
                links.mail_reset(request, user)
        # The same words either way, so that the page does not tell who has an account.
        messages.success(request, _("If an account has this address, a link is on its way."))
        return redirect("workspaces:login")
    return render(request, "workspaces/forgot.html", {"has_mail": bool(settings.EMAIL_HOST)})
