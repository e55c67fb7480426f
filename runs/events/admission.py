"""Who may open a stream, and where it starts. Consumers bypass Django's middleware, so its checks are made here."""

from importlib import import_module
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import auth
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces import access, tokens
from runs import conversations
from runs.events.hub import Subscription
from runs.models import Run

MAX_NUMBER = 2**31 - 1


def readable_run(request: HttpRequest, run_id: UUID) -> tuple[Run, Any]:
    """The run and its reader, named by a bearer token or else the session cookie."""
    scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        if token := tokens.authenticate(secret):
            return conversations.run_for(token.user, run_id, token.workspace), token.user
    else:
        store = import_module(settings.SESSION_ENGINE).SessionStore
        request.session = store(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
        user: Any = auth.get_user(request)
        if user.is_authenticated:
            return conversations.run_for(user, run_id), user
    raise Refusal("unauthorized", _("Sign in, or send a valid token as “Authorization: Bearer TOKEN”."), 401)


def admit(request: HttpRequest, run_id: UUID) -> Subscription | None:
    """None if there is nothing left to send."""
    try:
        request.get_host()
    except DisallowedHost:
        raise Refusal("bad_host", _("This server does not answer to that host name.")) from None
    if request.method != "GET":
        raise Refusal("method_not_allowed", _("Open the stream with GET."), 405)
    run, user = readable_run(request, run_id)
    if run.pruned:
        return None
    after = _number(request.headers.get("Last-Event-ID") or request.GET.get("after"))
    attempt = _number(request.GET.get("attempt")) or (0 if after else run.attempt)
    if attempt > run.attempt:
        raise access.not_found()
    if after and not run.events.filter(seq=after).exists():
        raise Refusal("unknown_event", _("This run has no such event. Open the stream without Last-Event-ID."))
    if not (run.is_active and attempt == run.attempt and not after):
        unsent = run.events.filter(seq__gt=after, **{"attempt": attempt} if attempt else {})
        if next_attempt := unsent.values_list("attempt", flat=True).first():
            attempt = next_attempt
        elif run.is_active and attempt in (0, run.attempt) and not _has_ended(run, after):
            attempt = run.attempt
        else:
            return None
    return Subscription(str(run.id), attempt, after, (str(user.pk), str(run.session_id), str(run.workspace_id)))


def _has_ended(run: Run, by_seq: int) -> bool:
    return run.events.filter(attempt=run.attempt, kind="end", seq__lte=by_seq).exists()


def _number(text: str | None) -> int:
    if text and not (text.isascii() and text.isdigit() and len(text) <= 10 and int(text) <= MAX_NUMBER):
        raise Refusal("invalid_request", _("“attempt”, “after” and Last-Event-ID are whole numbers."))
    return int(text or 0)
