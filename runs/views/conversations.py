"""The list of conversations, and one conversation."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Workspace
from runs import conversations
from runs.models import Session
from runs.rendering.turns import turns_of
from runs.views.asking import composer
from sources.library import parameters
from sources.search import Filters

PAGE_SIZE = 30
TURNS_PER_PAGE = 10


@workspace_view()
def index(request: Any, workspace: Workspace) -> HttpResponse:
    sessions = conversations.visible_sessions(workspace, request.user)
    shown = parameters.text(request.GET, "show")
    sessions = sessions.filter({"mine": Q(author=request.user), "shared": Q(shared=True)}.get(shown, Q()))
    if words := parameters.all_words(request.GET, "session__title", "question", "message__text"):
        turns = workspace.runs.filter(words, session__in=sessions)
        # Fetched now, or the count and the page would each read every answer.
        sessions = sessions.filter(pk__in=set(turns.order_by().values_list("session", flat=True)))
    page = Paginator(sessions.select_related("author"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "runs/conversations.html", {"page": page, "shown": shown})


@workspace_view()
@never_cache  # the Back button must not bring back an answer as it stood half-way
def conversation(request: Any, workspace: Workspace, session_id: UUID) -> HttpResponse:
    session = conversations.session_for(workspace, request.user, session_id)
    newest_first = session.runs.select_related("message").order_by("-created_at")
    page = Paginator(newest_first, TURNS_PER_PAGE).get_page(request.GET.get("page") or _page_of_run(request, session))
    runs = list(page)[::-1]
    context = {"session": session, "page": page, "turns": turns_of(runs, workspace, request.user)}
    if session.author_id == request.user.pk and not page.has_previous() and runs:
        context |= composer(workspace, Filters.from_dict(runs[-1].filters), profile=runs[-1].provider_profile_id)
    return render(request, "runs/conversation.html", context)


def _page_of_run(request: Any, session: Session) -> int:
    run_id = parameters.identifier(request.GET.get("run", ""))
    if run_id is None:
        return 1
    asked = session.runs.filter(pk=run_id).values("created_at")
    return session.runs.filter(created_at__gt=asked).count() // TURNS_PER_PAGE + 1


@workspace_view()
@require_POST
def rename(request: Any, workspace: Workspace, session_id: UUID) -> HttpResponse:
    session = conversations.session_for(workspace, request.user, session_id)
    conversations.rename(session, request.user, request.POST.get("title", ""))
    return redirect(session)


@workspace_view()
@require_POST
def share(request: Any, workspace: Workspace, session_id: UUID) -> HttpResponse:
    session = conversations.session_for(workspace, request.user, session_id)
    conversations.share(session, request.user, request.POST.get("shared") == "1")
    shared = _("Everyone in this workspace can now read this conversation.")
    messages.success(request, shared if session.shared else _("This conversation is private again."))
    return redirect(session)


@workspace_view()
@require_POST
def delete(request: Any, workspace: Workspace, session_id: UUID) -> HttpResponse:
    conversations.delete(conversations.session_for(workspace, request.user, session_id), request.user)
    messages.success(request, _("The conversation was deleted."))
    return redirect("runs:conversations", workspace.slug)
