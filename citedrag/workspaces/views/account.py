from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from citedrag.workspaces import links, setup, throttle
from citedrag.workspaces.forms import NewUserForm, PreferencesForm, SignInForm
from citedrag.workspaces.models import User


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
    form = PreferencesForm(request.POST or None, instance=request.user)
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("workspaces:preferences")
    return render(request, "workspaces/preferences.html", {"form": form})


class SignIn(auth.LoginView):
    template_name = "workspaces/login.html"
    form_class = SignInForm


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "workspaces/password.html"
    success_url = reverse_lazy("workspaces:preferences")
    success_message = gettext_lazy("Your password has been changed.")


class ResetPassword(SuccessMessageMixin, auth.PasswordResetConfirmView):
    template_name = "workspaces/password.html"
    post_reset_login = True
    success_url = reverse_lazy("workspaces:home")
    success_message = ChangePassword.success_message


def forgot_password(request: Any) -> HttpResponse:
    if request.method == "POST" and settings.EMAIL_HOST:
        address = request.POST.get("email", "").strip()
        throttle.asking_for_a_link(request, address)
        for user in (
            User.objects.filter(email__iexact=address, is_active=True).exclude(email="")
            if address.isprintable()
            else ()
        ):
            if user.has_usable_password():
                links.mail_reset(request, user)
        # The same words either way, so that the page does not tell who has an account.
        messages.success(request, _("If an account has this address, a link is on its way."))
        return redirect("workspaces:login")
    return render(request, "workspaces/forgot.html", {"has_mail": bool(settings.EMAIL_HOST)})
