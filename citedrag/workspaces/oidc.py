"""Signing in through OpenID Connect. django-allauth speaks the protocol; who gets in is decided here."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.contrib import messages
from django.contrib.auth import login
from django.db import transaction
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces import audit, members
from citedrag.workspaces.models import User
from citedrag.workspaces.views.people import INVITATION_IN_SESSION


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: Any, sociallogin: Any) -> None:
        user = self._user_for(request, sociallogin)
        if not user.is_active:
            raise Refusal("forbidden", _("This account is switched off. Ask an administrator."), 403)
        login(request, user)
        raise ImmediateHttpResponse(redirect(sociallogin.get_redirect_url(request) or "workspaces:home"))

    @transaction.atomic
    def _user_for(self, request: Any, sociallogin: Any) -> User:
        """Never by email address: not every provider checks that it belongs to the person."""
        if sociallogin.is_existing:
            return sociallogin.user
        if request.user.is_authenticated and sociallogin.state.get("process") == "connect":
            user = request.user
            messages.success(request, _("You can now sign in that way too."))
        elif digest := request.session.pop(INVITATION_IN_SESSION, None):
            user = sociallogin.user
            user.username = get_adapter().generate_unique_username([user.username, user.email, "member"])
            user.set_unusable_password()
            sociallogin.state["next"] = members.accept(
                members.find_invitation(digest), user
            ).workspace.get_absolute_url()
        else:
            message = _("No account here is linked to that one. Open an invitation, or link it in your preferences.")
            raise Refusal("forbidden", message, 403)
        sociallogin.account.user = user
        sociallogin.account.save()
        audit.record(user, "user.linked")
        return user

    def on_authentication_error(self, request: Any, provider: Any, **details: Any) -> None:
        messages.error(request, _("Signing in there did not work. Try again, or ask an administrator."))
        raise ImmediateHttpResponse(redirect("workspaces:login"))
