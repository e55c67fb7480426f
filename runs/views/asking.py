"""The question box, and sending it."""

from typing import Any
from uuid import UUID, uuid4

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from citedrag.providers import profiles
from citedrag.workspaces.access import not_found, workspace_view
from citedrag.workspaces.models import Workspace
from runs import conversations, lifecycle
from runs.models import Mode
from runs.submission import MAX_QUESTION_LENGTH, Submission, submit
from runs.views.navigation import go_to_turn
from sources.library import parameters, selection
from sources.library.facets import FilterChoices
from sources.search import Filters

RECENT_CONVERSATIONS = 6


def composer(workspace: Workspace, filters: Filters, question: str = "", mode: str = "", profile: str = "") -> dict:
    """The context of runs/_composer.html."""
    models = profiles.choices()
    default = next(each for each in models if each.is_default)
    return {
        "client_request_id": uuid4(),
        "question": question,
        "max_length": MAX_QUESTION_LENGTH,
        "modes": Mode.choices,
        "mode": mode if mode in Mode.values else Mode.ASK,
        "models": models,
        "model": next((each for each in models if each.value == profile), default),
        "choices": FilterChoices(workspace, filters),
    }


@workspace_view()
def ask(request: Any, workspace: Workspace) -> HttpResponse:
    if request.method != "POST":
        question, mode = request.GET.get("question", ""), request.GET.get("mode", "")
        return _ask_page(request, composer(workspace, parameters.filters(request.GET), question, mode))
    session = request.POST.get("session_id", "")
    session_id = parameters.identifier(session)
    if session and not session_id:
        raise not_found()
    submission = Submission(
        client_request_id=request.POST.get("client_request_id", ""),
        question=request.POST.get("question", "").replace("\r\n", "\n"),
        session_id=session_id,
        mode=request.POST.get("mode", Mode.ASK),
        provider_profile_id=parameters.text(request.POST, "profile") or None,
        filters=parameters.filters(request.POST).to_dict(),
    )
    return go_to_turn(request, submit(workspace, request.user, submission)[0])


@workspace_view()
@require_POST
def ask_about(request: Any, workspace: Workspace) -> HttpResponse:
    """From the library's table. A POST, because a large selection does not fit in an address."""
    filters = Filters.from_dict({"paper_ids": selection.selected_ids(workspace, request.POST)})
    if not filters:  # the papers have gone meanwhile, and no filter would mean the whole library
        raise not_found()
    return _ask_page(request, composer(workspace, filters))


@workspace_view()
@require_POST
def again(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    run = conversations.run_for(request.user, run_id, workspace)
    profile = run.provider_profile_id
    if lifecycle.next_destination(run) != run.destination:
        messages.info(request, _("The model has changed since. Check where your text will go, then ask."))
        return _ask_page(request, composer(workspace, Filters.from_dict(run.filters), run.question, run.mode, profile))
    submission = Submission(
        client_request_id=request.POST.get("client_request_id", ""),
        question=run.question,
        session_id=run.session_id if run.session.author_id == request.user.pk else None,
        mode=run.mode,
        provider_profile_id=profile or None,
        filters=run.filters,
    )
    return go_to_turn(request, submit(workspace, request.user, submission)[0])


def _ask_page(request: Any, context: dict[str, Any]) -> HttpResponse:
    workspace = request.workspace
    recent = conversations.visible_sessions(workspace, request.user).select_related("author")[:RECENT_CONVERSATIONS]
    return render(request, "runs/ask.html", context | {"sessions": recent, "paper_count": workspace.papers.count()})
