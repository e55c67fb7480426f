from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from citedrag.api.auth import workspace_of
from citedrag.api.errors import ERRORS
from citedrag.api.schemas import Paging, Strict
from citedrag.workspaces import access
from citedrag.workspaces.models import Role, Workspace
from sources import papers
from sources.models import Document, Paper

router = Router(tags=["papers"])


class Creator(Schema):
    family: str = ""
    given: str = ""


class PaperOut(Schema):
    id: UUID
    title: str
    creators: list[Creator]
    year: int | None
    doi: str | None
    filenames: list[str]
    state: Paper.State
    item_type: str
    venue: str
    abstract: str
    arxiv_id: str
    url: str
    tags: list[str]
    collections: list[str]
    citation_key: str
    retracted: bool

    @staticmethod
    def resolve_doi(paper: Paper) -> str | None:
        return paper.doi or None

    @staticmethod
    def resolve_filenames(paper: Paper) -> list[str]:
        return [document.filename for document in paper.documents.all()]


class PaperChange(Strict):
    title: str = ""
    creators: list[Creator] = []
    year: int | None = Field(None, ge=1, le=9999, strict=True)
    doi: str = ""
    item_type: str = ""
    venue: str = ""
    arxiv_id: str = ""
    url: str = ""
    abstract: str = ""
    tags: list[str] = []
    citation_key: str = ""


class PaperList(Schema):
    items: list[PaperOut]
    count: int


def papers_with_files(workspace: Workspace) -> QuerySet[Paper]:
    files = Document.objects.filter(status=Document.Status.READY, is_note=False).only("paper", "filename")
    return workspace.papers.prefetch_related(Prefetch("documents", files)).order_by("created_at", "id")


@router.get("/workspaces/{slug}/papers", response={200: PaperList, **ERRORS})
def list_papers(request: Any, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """Oldest first, so that paging is stable while papers are added."""
    return paging.of(papers_with_files(workspace_of(request, slug)))


@router.get("/workspaces/{slug}/papers/{uuid:paper_id}", response={200: PaperOut, **ERRORS})
def get_paper(request: Any, slug: str, paper_id: UUID) -> Paper:
    return get_object_or_404(papers_with_files(workspace_of(request, slug)), pk=paper_id)


@router.patch("/workspaces/{slug}/papers/{uuid:paper_id}", response={200: PaperOut, **ERRORS})
def edit_paper(request: Any, slug: str, paper_id: UUID, body: PaperChange) -> Paper:
    """Only the fields that are sent change. No refresh overwrites them."""
    workspace = workspace_of(request, slug, Role.EDITOR)
    paper = get_object_or_404(workspace.papers, pk=paper_id)
    papers.edit(workspace, request.auth.user, paper, **body.model_dump(exclude_unset=True))
    return get_paper(request, slug, paper_id)


@router.delete("/workspaces/{slug}/papers/{uuid:paper_id}", response={204: None, **ERRORS})
def remove_paper(request: Any, slug: str, paper_id: UUID) -> Status:
    """Old answers keep their quotes, marked as removed."""
    if not papers.remove(workspace_of(request, slug, Role.EDITOR), request.auth.user, [paper_id]):
        raise access.not_found()
    return Status(204, None)
