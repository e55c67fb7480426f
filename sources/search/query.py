"""Search a workspace for passages."""

from dataclasses import dataclass

from django.conf import settings
from django.db import connection

from citedrag import encoders
from citedrag.dispatch.database import borrowed
from citedrag.encoders import runtime
from citedrag.workspaces.models import Workspace
from sources.search.filters import Filters
from sources.search.retrieval import Candidate, Retriever, Scope

MAX_HITS = 200
RERANKED = 12


@dataclass
class Hit:
    passage_id: int
    document_id: str
    paper_id: str
    title: str
    filename: str
    file_sha256: str
    is_note: bool
    section: str
    kind: str
    language: str
    page: int
    page_label: str
    text: str
    score: float
    relevance: float | None = None  # the reranker's log-odds, if it read this passage


def search(
    workspace: Workspace, q: str, filters: Filters | None = None, limit: int = 10, rerank: bool = True
) -> list[Hit]:
    limit = max(0, min(limit, MAX_HITS))
    with borrowed():
        retriever = Retriever(workspace, q)
        hits = retrieve(retriever, Scope(workspace, filters or Filters()), max(limit, RERANKED))
    return hits[:limit]


def retrieve(retriever: Retriever, scope: Scope, limit: int) -> list[Hit]:
    return load(retriever.workspace, retriever.candidates(scope, limit)[:limit])


def load(workspace: Workspace, candidates: list[Candidate]) -> list[Hit]:
    """PostgreSQL has the last word: a passage that is gone, or another workspace's, is dropped here."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT p.id, d.id::text, d.paper_id::text, paper.title, d.filename, d.sha256, d.is_note, p.section,
                p.kind, p.language, p.page, coalesce(d.page_labels ->> (p.page - 1), ''), p.text
            FROM search_passage p JOIN sources_document d ON d.id = p.document_id
                JOIN sources_paper paper ON paper.id = d.paper_id
            WHERE p.id = ANY(%s) AND d.workspace_id = %s AND d.status = 'ready'""",
            [[candidate.passage_id for candidate in candidates], workspace.pk],
        )
        rows = {row[0]: row for row in cursor.fetchall()}
    return [Hit(*rows[each.passage_id], each.score) for each in candidates if each.passage_id in rows]


def warm() -> None:
    """Load the English models ahead of the first search."""
    for name in (encoders.ENGLISH_EMBEDDER, encoders.ENGLISH_RERANKER):
        runtime.load(settings.MODELS_DIR, name)
