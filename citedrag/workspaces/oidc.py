"""Signing in through OpenID Connect. django-allauth speaks the protocol; who gets in is decided here."""

import hashlib
import logging
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views
from django.contrib import messages
from django.contrib.auth import login
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from citedrag.errors import Refusal
from citedrag.workspaces import audit, members
from citedrag.workspaces.models import User
from citedrag.workspaces.views.people import INVITATION_IN_SESSION

logger = logging.getLogger(__name__)


class Adapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: Any, sociallogin: Any, data: dict[str, Any]) -> Any:
        # Subjects are unique only within a provider: after a change of provider, "1" must not open another's account.
        subject = (sociallogin.provider.server_url, sociallogin.account.uid)
        sociallogin.account.uid = hashlib.sha256(ascii(subject).encode()).hexdigest()
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: Any, sociallogin: Any) -> None:
        user = self._user_for(request, sociallogin)
        if not user.is_active:
            raise Refusal("forbidden", _("This account is switched off. Ask an administrator."), 403)
        login(request, user)
        raise ImmediateHttpResponse(redirect(sociallogin.get_redirect_url(request) or "workspaces:home"))

    @transaction.atomic
    def _user_for(self, request: Any, sociallogin: Any) -> User:
        """Never by email address: not every provider checks that it belongs to the person."""
        is_linking = request.user.is_authenticated and sociallogin.state.get("process") == "connect"
        if sociallogin.is_existing:
            if is_linking and sociallogin.user != request.user:
                raise Refusal("already_linked", _("That account is linked to someone else here. Use another."), 409)
            return sociallogin.user
        if is_linking:
            user = request.user
            messages.success(request, _("You can now sign in that way too."))
        elif digest := request.session.pop(INVITATION_IN_SESSION, None):
            user = sociallogin.user
            user.username = get_adapter().generate_unique_username([user.username, user.email, "member"])
            user.set_unusable_password()
            membership = members.accept(members.find_invitation(digest), user)
            sociallogin.state["next"] = membership.workspace.get_absolute_url()
        else:
            message = _("No account here is linked to that one. Open an invitation, or link it in your preferences.")
            raise Refusal("forbidden", message, 403)
        sociallogin.account.user = user
        sociallogin.account.save()
        audit.record(user, "user.linked")
        return user

    def on_authentication_error(self, request: Any, provider: Any, **details: Any) -> None:
        raise ImmediateHttpResponse(_failed(request, details.get("exception")))


def _failed(request: Any, error: Exception | None) -> HttpResponse:
    if error:  # its text can quote what the provider sent, tokens included
        logger.warning("OpenID Connect failed with %s. Check the CITEDRAG_OIDC_ settings.", type(error).__name__)
    messages.error(request, _("Signing in there did not work. Try again, or ask an administrator."))
    return redirect("workspaces:login")


@require_POST
def begin(request: Any, provider_id: str) -> HttpResponse:
    try:
        return views.login(request, provider_id)
    except OSError as error:  # the provider is down, or its address is wrong
        return _failed(request, error)


# Only these two of allauth's addresses, under the names that it looks for.
urlpatterns = [
    path("oidc/<slug:provider_id>/login/", begin, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", views.callback, name="openid_connect_callback"),
]
