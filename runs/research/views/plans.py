"""Approving a plan, and following the work on it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from citedrag.errors import Refusal
from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Role, Workspace
from runs import conversations, lifecycle
from runs.models import Run, Status
from runs.research.approval import PlanDraft
from runs.views.navigation import go_to_turn

PER_PAGE = 50


@workspace_view()
def approvals(request: Any, workspace: Workspace) -> HttpResponse:
    mine = Q(author=request.user)
    waiting = workspace.runs.filter(mine | Q(session__shared=True) if request.role >= Role.EDITOR else mine)
    waiting = waiting.filter(status=Status.AWAITING_APPROVAL).select_related("author")
    page = Paginator(waiting, PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "research/approvals.html", {"page": page})


@workspace_view()
@require_POST
def decide(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    """Every button of the form comes here, so that it works without scripts and never loses what was typed."""
    run = conversations.run_for(request.user, run_id, workspace)
    draft, action = PlanDraft(run, request.POST.getlist("task")), request.POST.get("action", "")
    if run.status == Status.AWAITING_APPROVAL:
        if action not in ("approve", "reject"):
            draft.edit(action)
            return _form(request, draft, 200)
        if action == "approve" and request.POST.get("destination", "") != draft.destination:
            draft.error = _("The model's address has changed. Check where your text would now go, then approve.")
            return _form(request, draft, 409)
    try:
        lifecycle.resume(run, request.user, "reject" if action == "reject" else "approve", draft.tasks)
    except Refusal as refusal:
        if run.status == Status.AWAITING_APPROVAL:
            draft.error = refusal.message
            return _form(request, draft, 403 if refusal.status == 403 else 422)
        messages.warning(request, refusal.message)
    return HttpResponseClientRefresh() if request.htmx else go_to_turn(request, run)


def _form(request: Any, draft: PlanDraft, status: int) -> HttpResponse:
    template = "research/_plan.html" if request.htmx else "research/plan.html"
    return render(request, template, {"draft": draft, "run": draft.run}, status=status)


@workspace_view()
@never_cache
def progress(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    run: Run = conversations.run_for(request.user, run_id, workspace)
    if not (run.is_live and run.decision):
        return HttpResponse(status=204)
    return render(request, "research/_progress.html", {"run": run})
