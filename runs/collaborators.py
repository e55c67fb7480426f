"""Connects a graph, which knows no Django, to one run's workspace and model."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.conf import settings

from citedrag import encoders
from citedrag.dispatch.database import patiently
from citedrag.encoders import runtime
from citedrag.providers import budgets
from citedrag.providers.chat.client import Client, Meter
from citedrag.providers.chat.types import ChatError, Resolved
from citedrag.workspaces.models import Workspace
from runs.graph.context import Collaborators, Filters, Found, Sentence
from runs.models import Run
from sources.search import evidence, query
from sources.search.filters import Filters as SearchFilters

T = TypeVar("T")
Emit = Callable[[str, dict[str, Any]], None]

# Searching is bound by the CPU: more at once would only slow the streams and use up the database connections.
_search_slots = threading.Semaphore(2)
# Reading paper by paper has its own, so that a large table never holds up a question.
_bulk_slots = threading.Semaphore(1)
PAPERS_PER_TURN = 10
SLOT_WAIT_SECONDS = 0.5


def for_run(run: Run, *, resolved: Resolved | None, emit: Emit, check_stop: Callable[[], None]) -> Collaborators:
    # A later attempt carries on the count, and may find that another model did the earlier work.
    calls = patiently(budgets.calls, run.pk) if run.attempt > 1 else []
    meter = _RunMeter(run, emit, check_stop, calls)
    chat = Client(resolved, meter) if resolved else None
    return Collaborators(WorkspaceLibrary(run.workspace, meter), chat, infer, emit, check_stop, calls)


def infer(pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
    """The model is loaded on first use, so a team that only quotes never has it in memory."""
    return runtime.load(settings.MODELS_DIR, encoders.ENGLISH_ENTAILMENT).classify(pairs).tolist()


class _RunMeter(Meter):
    def __init__(self, run: Run, emit: Emit, check_stop: Callable[[], None], calls: list[tuple[str, int]]) -> None:
        self._run_id, self._workspace = run.pk, run.workspace
        self._emit, self._check_stop, self._calls = emit, check_stop, calls

    def before_call(self) -> None:
        if self._workspace.monthly_token_budget is not None and patiently(budgets.is_spent, self._workspace):
            raise ChatError("budget_spent")

    def check_stop(self) -> None:
        self._check_stop()

    def still_waiting(self) -> None:
        self._emit("progress", {})

    def after_call(self, model: str, tokens: int) -> None:
        self._calls.append((model, tokens))
        patiently(budgets.record, self._workspace.pk, self._run_id, model, tokens)


@dataclass(frozen=True)
class WorkspaceLibrary:
    workspace: Workspace
    meter: Meter

    def find(self, question: str, filters: Filters, limit: int = 3) -> Found:
        scope = SearchFilters.from_dict(filters)
        found = self._in_turn(_search_slots, evidence.find, self.workspace, question, scope, limit)
        return Found(found.sentences, found.context, found.answerable, found.nearest, found.coverage)

    def per_paper(
        self, question: str, paper_ids: Sequence[str], limit: int = 2, leeway: float = 0
    ) -> dict[str, list[Sentence]]:
        found: dict[str, list[Sentence]] = {}
        for start in range(0, len(paper_ids), PAPERS_PER_TURN):
            some = list(paper_ids[start : start + PAPERS_PER_TURN])
            found |= self._in_turn(_bulk_slots, evidence.per_paper, self.workspace, question, some, limit, leeway)
        return found

    def likely_papers(self, question: str, filters: Filters, limit: int) -> list[str]:
        if len(papers := self.papers(filters, limit + 1)) <= limit:
            return [paper["paper_id"] for paper in papers]
        scope = SearchFilters.from_dict(filters)
        hits = self._in_turn(_search_slots, query.search, self.workspace, question, scope, query.MAX_HITS, False)
        return list(dict.fromkeys(hit.paper_id for hit in hits))[:limit]

    def overview(self, paper_id: str) -> list[Sentence]:
        paper = patiently(self.workspace.papers.select_related("workspace").filter(pk=paper_id).first)
        return patiently(evidence.overview, paper) if paper else []

    def papers(self, filters: Filters, limit: int | None = None) -> list[dict[str, Any]]:
        in_scope = SearchFilters.from_dict(filters).papers(self.workspace)
        searchable = in_scope.filter(documents__status="ready", documents__passage_count__gt=0)
        rows = searchable.order_by("title", "pk").values_list("pk", "title", "year").distinct()[:limit]
        return patiently(lambda: [{"paper_id": str(pk), "title": title, "year": year} for pk, title, year in rows])

    def _in_turn(self, slots: threading.Semaphore, work: Callable[..., T], *arguments: Any) -> T:
        while not slots.acquire(timeout=SLOT_WAIT_SECONDS):
            self.meter.check_stop()
        try:
            self.meter.check_stop()
            return patiently(work, *arguments)
        finally:
            slots.release()
