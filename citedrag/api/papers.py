from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from ninja import Query, Router, Schema

from citedrag.api.auth import workspace_of
from citedrag.api.errors import ERRORS
from citedrag.api.schemas import Limit, Offset
from citedrag.workspaces.models import Workspace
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


class PaperList(Schema):
    items: list[PaperOut]
    count: int


def papers_with_files(workspace: Workspace) -> QuerySet[Paper]:
    files = Document.objects.filter(status=Document.Status.READY, is_note=False).only("paper", "filename")
    return workspace.papers.prefetch_related(Prefetch("documents", files)).order_by("created_at", "id")


@router.get("/workspaces/{slug}/papers", response={200: PaperList, **ERRORS})
def list_papers(request: Any, slug: str, limit: Query[Limit] = 100, offset: Query[Offset] = 0) -> dict[str, Any]:
    """Oldest first, so that paging is stable while papers are added."""
    papers = papers_with_files(workspace_of(request, slug))
    return {"items": papers[offset : offset + limit], "count": papers.count()}
