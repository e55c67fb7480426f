"""From an answer to its source, and from a paper back to the answers."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Workspace
from runs import conversations
from sources.library import reader
from sources.models import Document

ANSWERS_PER_PAGE = 10


@workspace_view()
def citation(request: Any, workspace: Workspace, run_id: UUID, number: int) -> HttpResponse:
    run = conversations.run_for(request.user, run_id, workspace)
    cited = get_object_or_404(run.citations.select_related("paper", "document__paper"), number=number)
    document = cited.document
    if document is None:
        kept = {"citation": cited, "paper": cited.paper, "is_note": cited.is_note, "label": cited.page_label}
        return reader.respond(request, kept)
    found = reader.find_quote(document, cited.quote, cited.passage_id, cited.sentence)
    # The citation's own rectangles hold even after its file is replaced.
    highlight = reader.Highlight(
        cited.quote, cited.page, cited.boxes, found.passage if found else None, found.sentences if found else ()
    )
    replaced = found is None and document.status == Document.Status.RETIRED
    return reader.show(request, document, highlight, citation=cited, replaced=replaced)


@workspace_view()
def citing(request: Any, workspace: Workspace, paper_id: UUID) -> HttpResponse:
    paper = get_object_or_404(workspace.papers, pk=paper_id)
    sessions = conversations.visible_sessions(workspace, request.user)
    runs = workspace.runs.filter(pk__in=paper.citations.values("run"), session__in=sessions)
    runs = runs.only("question", "created_at", "workspace").order_by("-created_at")
    return render(
        request, "runs/_citing.html", {"page": Paginator(runs, ANSWERS_PER_PAGE).get_page(request.GET.get("page"))}
    )
