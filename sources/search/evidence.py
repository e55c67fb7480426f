"""The sentences that answer a question."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

from citedrag import encoders
from citedrag.encoders import runtime
from citedrag.workspaces.models import Workspace
from sources.models import Paper
from sources.search import query
from sources.search.filters import Filters
from sources.search.models import Passage
from sources.search.retrieval import Candidate

Quote = dict[str, Any]


@dataclass
class Evidence:
    sentences: list[Quote]
    context: list[Quote]
    answerable: bool
    nearest: list[Quote]
    coverage: dict[str, int]


def _quotes(hits: list[query.Hit]) -> list[Quote]:
    rows = Passage.objects.in_bulk([hit.passage_id for hit in hits])
    names = [
        "paper_id",
        "document_id",
        "file_sha256",
        "passage_id",
        "title",
        "filename",
        "page_label",
        "section",
        "is_note",
        "score",
    ]
    return [
        {name: getattr(hit, name) for name in names}
        | {"sentence": index, "quote": sentence["text"], "page": sentence["page"], "boxes": sentence["boxes"]}
        for hit in hits
        for index, sentence in enumerate(rows[hit.passage_id].sentences)
    ]


def find(workspace: Workspace, question: str, filters: Filters | None = None, limit: int = 3) -> Evidence:
    context = _quotes(query.search(workspace, question, filters, limit=5))
    judge = runtime.load(settings.MODELS_DIR, encoders.ENGLISH_RERANKER).judge
    for quote, score in zip(context, judge(question, [each["quote"] for each in context]), strict=True):
        quote["score"] = score
    best = sorted(context, key=lambda each: -each["score"])[:limit]
    answerable = bool(best) and best[0]["score"] > -4
    papers = (filters or Filters()).papers(workspace)
    searched = papers.filter(documents__passage_count__gt=0).distinct().count()
    coverage = {"searched": searched, "without_text": papers.count() - searched, "pending": 0}
    return Evidence(best if answerable else [], context, answerable, best, coverage)


def per_paper(workspace: Workspace, question: str, paper_ids: list[str], limit: int = 2) -> dict[str, list[Quote]]:
    return {str(each): find(workspace, question, Filters(paper_ids=(each,)), limit).sentences for each in paper_ids}


def overview(paper: Paper, limit: int = 60) -> list[Quote]:
    passages = Passage.objects.filter(document__paper=paper).order_by("position")[:10]
    return _quotes(query.load(paper.workspace, [Candidate(each.pk, each.language, 0) for each in passages]))[:limit]
