from typing import Any
from uuid import UUID

from ninja import Field, Query, Router, Schema

from citedrag.api.auth import workspace_of
from citedrag.api.errors import ERRORS
from citedrag.api.schemas import Text
from sources.search import query
from sources.search.filters import Filters

router = Router(tags=["search"])


class SearchIn(Schema):
    q: Text
    limit: int = Field(10, ge=1, le=query.MAX_HITS)
    rerank: bool = True
    paper_ids: list[UUID] = []
    collections: list[Text] = []
    tags: list[Text] = []
    authors: list[Text] = []
    item_types: list[Text] = []
    year_from: int | None = None
    year_to: int | None = None


class Hit(Schema):
    paper_id: UUID
    title: str
    filename: str
    page: int
    page_label: str
    text: str
    score: float
    passage_id: int
    section: str
    is_note: bool


class Hits(Schema):
    hits: list[Hit]


@router.get("/workspaces/{slug}/search", response={200: Hits, **ERRORS})
def search(request: Any, slug: str, asked: Query[SearchIn]) -> dict[str, Any]:
    """The passages that best match `q`. A filter that takes a list is repeated: `tags=a&tags=b`."""
    workspace = workspace_of(request, slug)
    filters = Filters.from_dict(asked.model_dump(exclude={"q", "limit", "rerank"}))
    return {"hits": query.search(workspace, asked.q, filters, limit=asked.limit, rerank=asked.rerank)}
