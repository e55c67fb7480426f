"""What a graph is given to work with. None of it is checkpointed, and all of it may be used from several threads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol

from citedrag.providers.chat.types import Chat
from runs.checks.support import Infer

# A sentence of a paper, with the fields that `sources.search.evidence` gives it. A citation adds `number`.
Sentence = dict[str, Any]
Filters = dict[str, Any]
Notice = dict[str, Any]


@dataclass(frozen=True)
class Found:
    sentences: list[Sentence]  # the ones worth quoting, best first
    context: list[Sentence]  # every sentence of the best passages, the most needed passage first
    answerable: bool
    nearest: list[Sentence]
    coverage: dict[str, int]  # counts of papers: searched, without_text, pending

    @property
    def for_model(self) -> list[Sentence]:
        """What a chat model should read, best first: the point of each passage, then the rest of them."""
        passages = groupby(self.context, lambda sentence: sentence["passage_id"])
        points = [max(sentences, key=lambda sentence: sentence["score"]) for _passage, sentences in passages]
        return [*self.sentences, *points, *self.context]


class Library(Protocol):
    """One workspace's papers."""

    def find(self, question: str, filters: Filters, limit: int = 3) -> Found: ...

    def per_paper(
        self, question: str, paper_ids: Sequence[str], limit: int = 2, leeway: float = 0
    ) -> dict[str, list[Sentence]]:
        """The sentences of each paper that answer the question; none if it does not."""

    def likely_papers(self, question: str, filters: Filters, limit: int) -> list[str]:
        """All that pass the filters or, if there are more than `limit`, those that match best."""

    def overview(self, paper_id: str) -> list[Sentence]:
        """Sentences from across the paper in reading order, each with a `role`: abstract, conclusion or section."""

    def papers(self, filters: Filters) -> list[dict[str, Any]]:
        """The `paper_id`, `title` and `year` of each searchable paper that passes the filters."""


@dataclass(frozen=True)
class Collaborators:
    library: Library
    chat: Chat | None
    infer: Infer
    emit: Callable[[str, dict[str, Any]], None]
    check_stop: Callable[[], None]
    calls: list[tuple[str, int]] = field(default_factory=list)  # model and tokens of each chat call, in any attempt

    def trace(self, step: str, **detail: Any) -> None:
        self.check_stop()
        self.emit("trace", {"step": step, **detail})
