"""Links for people outside the page that is open: shown to be passed on, and mailed where there is a mail server."""

import logging
import threading

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import send_mail
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from citedrag.workspaces.models import Invitation, User

logger = logging.getLogger(__name__)


def origin(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def reset_path(user: User) -> str:
    """It works once, because setting the password changes what the token is made from."""
    who = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("workspaces:reset", args=[who, default_token_generator.make_token(user)])


def reset_link(request: HttpRequest, user: User) -> str:
    return origin(request) + reset_path(user)


def mail_reset(request: HttpRequest, user: User) -> None:
    """In the background, or the time that the page takes would tell who has an account."""
    body = _("Open this link to set a new password for %(name)s. If you did not ask for it, ignore this message.")
    mail = (user.email, _("Set a new citedrag password"), body % {"name": user.username}, reset_link(request, user))
    threading.Thread(target=_mail, args=mail, name="mail").start()


def mail_invitation(invitation: Invitation, link: str) -> bool:
    names = {"sender": invitation.sender.user, "workspace": invitation.sender.workspace}
    body = _("%(sender)s invites you to the workspace “%(workspace)s”. This link works once.") % names
    return _mail(invitation.email, _("An invitation to citedrag"), body, link)


def _mail(address: str, subject: str, body: str, link: str) -> bool:
    if not (settings.EMAIL_HOST and address):
        return False
    try:
        return bool(send_mail(subject, f"{body}\n\n{link}\n", None, [address]))
    except OSError as error:
        logger.error("Mail could not be sent through %s: %s", settings.EMAIL_HOST, type(error).__name__)
        return False
