"""One paper's page."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from citedrag.errors import Refusal
from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Role, Workspace
from sources import item_types
from sources import papers as actions
from sources.connectors.protocol import word
from sources.library.forms import MetadataForm
from sources.models import Document
from sources.parsing import SUFFIXES

MAX_NOTE_PASSAGES = 200


@workspace_view()
def paper(request: Any, workspace: Workspace, paper_id: UUID) -> HttpResponse:
    shown = get_object_or_404(workspace.papers, pk=paper_id)
    ready = shown.documents.filter(status=Document.Status.READY)
    items = list(shown.source_items.select_related("source"))
    notes = workspace.passages.filter(document__in=ready.filter(is_note=True)).defer("sentences")
    context = {
        "paper": shown,
        "item_type": item_types.label(shown.item_type),
        "documents": ready.filter(is_note=False).order_by("-page_count", "created_at"),
        "notes": notes.order_by("document__created_at", "document", "position")[:MAX_NOTE_PASSAGES],
        "items": items,
        "problems": [word(error) for item in items for error in item.errors],
        "suffixes": ",".join(sorted(SUFFIXES)),
    }
    return render(request, "library/paper.html", context)


@workspace_view(Role.EDITOR)
def edit(request: Any, workspace: Workspace, paper_id: UUID) -> HttpResponse:
    edited = get_object_or_404(workspace.papers, pk=paper_id)
    form = MetadataForm(edited, request.POST or None)
    if form.is_valid():
        try:
            actions.edit(workspace, request.user, edited, **form.changes)
        except Refusal as refusal:
            form.add_error(None, refusal.message)
        else:
            messages.success(request, _("Saved."))
            return redirect("library:paper", workspace.slug, edited.pk)
    return render(request, "library/edit.html", {"paper": edited, "form": form}, status=422 if form.errors else 200)


@workspace_view(Role.EDITOR)
@require_POST
def attach(request: Any, workspace: Workspace, paper_id: UUID) -> HttpResponse:
    target = get_object_or_404(workspace.papers, pk=paper_id)
    job = actions.attach(workspace, request.user, target, request.FILES.getlist("files"))
    return redirect("imports:job", workspace.slug, job.pk)
