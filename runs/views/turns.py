"""One question with its answer, and what can be done to it."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from citedrag.errors import Refusal
from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Workspace
from runs import conversations, lifecycle
from runs.models import Run
from runs.rendering import markdown, traces
from runs.rendering.turns import state_of, turns_of
from runs.views.navigation import go_to_turn
from sources.library import parameters

MAX_DRAFT_LENGTH = 200_000


def _show(request: Any, run: Run) -> HttpResponse:
    if not request.htmx:
        return go_to_turn(request, run)
    return render(request, "runs/_turn.html", {"turn": turns_of([run], request.workspace, request.user)[0]})


@workspace_view()
@never_cache
def turn(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    """Where the run really stands. 204 means that it is as the page last saw it."""
    run = conversations.run_for(request.user, run_id, workspace)
    return HttpResponse(status=204) if request.GET.get("seen") == state_of(run) else _show(request, run)


@workspace_view()
@require_POST
def draft(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    """Typesets streamed text for the page that received it, so that there is only one Markdown renderer to trust."""
    conversations.run_for(request.user, run_id, workspace)
    source = request.POST.get("text", "")
    if len(source) > MAX_DRAFT_LENGTH:
        raise Refusal("too_large", _("This draft is too long to typeset. It will be shown when it is finished."), 413)
    finished, rest, lines = markdown.render_draft(source)
    return JsonResponse({"finished": finished, "rest": rest, "lines": lines})


@workspace_view()
@never_cache
def trace(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    run = conversations.run_for(request.user, run_id, workspace)
    return render(request, "runs/_trace.html", {"run": run, "steps": traces.steps(run)})


@workspace_view()
@require_POST
def cancel(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    return _show(request, lifecycle.cancel(conversations.run_for(request.user, run_id, workspace), request.user))


@workspace_view()
@require_POST
def resume(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    run = conversations.run_for(request.user, run_id, workspace)
    if request.POST.get("destination", "") != lifecycle.next_destination(run):
        return _show(request, run)  # it has changed since the button was drawn: show the new address first
    return _show(request, lifecycle.resume(run, request.user, "continue"))


@workspace_view()
@require_POST
def rate(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    run = conversations.run_for(request.user, run_id, workspace)
    conversations.rate(run, request.user, parameters.number(request.POST, "rating"))
    return render(request, "runs/_rating.html", {"run": run}) if request.htmx else go_to_turn(request, run)
