"""Search a workspace for passages."""

from django.conf import settings

from citedrag import encoders
from citedrag.dispatch.database import borrowed
from citedrag.encoders import runtime
from citedrag.workspaces.models import Workspace
from sources.search import ranking
from sources.search.filters import Filters
from sources.search.hits import Hit
from sources.search.retrieval import Retriever, Scope

__all__ = ["MAX_HITS", "Hit", "search", "warm"]

MAX_HITS = 200


def search(
    workspace: Workspace, q: str, filters: Filters | None = None, limit: int = 10, rerank: bool = True
) -> list[Hit]:
    limit = max(0, min(limit, MAX_HITS))
    with borrowed():
        retriever = Retriever(workspace, q)
        found = ranking.gather(retriever, Scope(workspace, filters or Filters()), limit)
    if rerank:
        ranking.rerank(retriever, found, ranking.shortlist(retriever, found))
    return found[:limit]


def warm() -> None:
    """Load the English models ahead of the first search."""
    for name in (encoders.ENGLISH_EMBEDDER, encoders.ENGLISH_RERANKER):
        runtime.load(settings.MODELS_DIR, name)
