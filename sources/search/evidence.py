"""The sentences that answer a question."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q

from citedrag.dispatch.database import borrowed
from citedrag.workspaces.models import Workspace
from sources.models import Document
from sources.search import reading
from sources.search.filters import Filters
from sources.search.hits import Quote
from sources.search.models import Passage
from sources.search.overview import overview
from sources.search.ranking import RERANKED
from sources.search.reading import Reading, ReadPassage
from sources.search.retrieval import Retriever, Scope

__all__ = ["Evidence", "find", "overview", "per_paper"]

logger = logging.getLogger(__name__)

READ_CLOSELY = 5
CHOSEN_PAPER_LEEWAY = 1  # someone who asks one paper has reason to think that it answers
NEAREST = 3
LEADING = 3  # passages that stay at the head of the context, whatever papers they are from
PER_PAPER_RERANKED, PER_PAPER_READ_CLOSELY = 6, 3


@dataclass
class Evidence:
    sentences: list[Quote]  # worth quoting, best first; none unless answerable
    context: list[Quote]  # for a chat model: whole passages, the most needed first
    answerable: bool
    nearest: list[Quote]  # the best sentence of each of the closest passages
    coverage: dict[str, int]  # papers: searched, without_text, pending (searched by keyword alone)


def find(workspace: Workspace, question: str, filters: Filters | None = None, limit: int = 3) -> Evidence:
    filters, start = filters or Filters(), time.monotonic()
    with borrowed():
        retriever = Retriever(workspace, question)
        gathered = Reading(retriever, Scope(workspace, filters), RERANKED)
        coverage = _coverage(retriever, filters)
    passages = gathered.weigh(coverage["searched"], READ_CLOSELY)
    answerable = reading.answers(passages[:READ_CLOSELY], CHOSEN_PAPER_LEEWAY if coverage["searched"] == 1 else 0)
    milliseconds = 1000 * (time.monotonic() - start)
    logger.info("Weighed %d passages from %d papers in %d ms", len(passages), coverage["searched"], milliseconds)
    return Evidence(
        sentences=reading.best_quotes(passages[:READ_CLOSELY], limit) if answerable else [],
        context=reading.distinct([quote for passage in _across_papers(passages) for quote in passage.quotes]),
        answerable=answerable,
        nearest=reading.distinct([reading.telling_quote(passage) for passage in passages[:NEAREST]]),
        coverage=coverage,
    )


def per_paper(
    workspace: Workspace, question: str, paper_ids: Sequence[str], limit: int = 2, leeway: float = 0
) -> dict[str, list[Quote]]:
    """Each paper's own best sentences; none where that paper does not answer. `leeway` lowers the bar, in log-odds."""
    with borrowed():
        retriever = Retriever(workspace, question)
        gathered = {
            paper: Reading(retriever, Scope(workspace, Filters(paper_ids=(paper,))), PER_PAPER_RERANKED)
            for paper in map(str, paper_ids)
        }
    found = {}
    for paper, each in gathered.items():
        passages = each.weigh(1, PER_PAPER_READ_CLOSELY)[:PER_PAPER_READ_CLOSELY]
        found[paper] = reading.best_quotes(passages, limit) if reading.answers(passages, leeway) else []
    return found


def _across_papers(passages: list[ReadPassage]) -> list[ReadPassage]:
    """Bring forward each further paper that answers, so that even a small context covers it."""
    seen = {passage.hit.paper_id for passage in passages[:LEADING]}
    promoted, rest = [], []
    for passage in passages[LEADING:]:
        if passage.confidence > 0 and passage.hit.paper_id not in seen:
            seen.add(passage.hit.paper_id)
            promoted.append(passage)
        else:
            rest.append(passage)
    return passages[:LEADING] + promoted + rest


def _coverage(retriever: Retriever, filters: Filters) -> dict[str, int]:
    papers = filters.papers(retriever.workspace)
    documents = Document.objects.filter(
        workspace=retriever.workspace, paper=OuterRef("pk"), status=Document.Status.READY, passage_count__gt=0
    )
    counts = papers.aggregate(total=Count("pk"), searched=Count("pk", filter=Q(Exists(documents))))
    unreached = Q(pk__in=[])
    for language, reached in retriever.unreached().items():
        unreached |= Q(language=language, pk__gt=reached)
    passages = Passage.objects.filter(unreached, document__paper=OuterRef("pk"))
    return {
        "searched": counts["searched"],
        "without_text": counts["total"] - counts["searched"],
        "pending": papers.filter(Exists(passages)).count(),
    }
