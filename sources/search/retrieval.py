"""The first stage: gather passages by keywords and by vectors, and give each both scores."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from uuid import UUID

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.text import storable
from citedrag.workspaces.models import Workspace
from sources.search import cues, embedders, lexical, local_models, upkeep, vectors
from sources.search.filters import Filters
from sources.search.language import CHINESE, ENGLISH, detect
from sources.search.models import Space
from sources.search.spaces import Spaces
from sources.search.terms import terms

logger = logging.getLogger(__name__)

MAX_QUESTION = 20_000  # characters
MAX_TERMS = 200
DEPTH = 50
# Filters that leave no more than this are searched exactly. Wider ones sift the best of the whole workspace.
EXACT_DOCUMENTS = 300
MAX_SIFTED = 3000

# (question's language, passage's language): the weights of the cosine and of the keyword score.
# Each pair puts an unrelated passage near 4 and an answer near 9, so that the languages can share one list.
WEIGHTS = {
    (ENGLISH, ENGLISH): (10, 4.8),
    (CHINESE, CHINESE): (4, 10),
    (ENGLISH, CHINESE): (12, 10),
    (CHINESE, ENGLISH): (12, 10),
}


class Scope:
    """The documents that pass the filters. They are listed in full only if they are few, or as a last resort."""

    def __init__(self, workspace: Workspace, filters: Filters) -> None:
        self.is_everything = not filters
        self._workspace, self._filters = workspace, filters

    @cached_property
    def few(self) -> list[UUID] | None:
        documents = self.documents(EXACT_DOCUMENTS + 1)
        return documents if len(documents) <= EXACT_DOCUMENTS else None

    def documents(self, most: int | None = None) -> list[UUID]:
        return self._column("SELECT id FROM sources_document WHERE paper_id IN (SELECT pk FROM passing) LIMIT %s", most)

    def best(
        self,
        anywhere: Callable[[int], dict[int, float]],
        within: Callable[[list[UUID], int], dict[int, float]],
        limit: int,
    ) -> dict[int, float]:
        if self.is_everything:
            return anywhere(limit)
        if self.few is not None:
            return within(self.few, limit) if self.few else {}
        asked = 3 * limit
        while asked <= MAX_SIFTED:
            scores = anywhere(asked)
            allowed = self._allowed(list(scores))
            if len(allowed) >= limit or len(scores) < asked:
                return {passage: scores[passage] for passage in sorted(allowed, key=scores.__getitem__)[-limit:]}
            asked *= 4
        return within(self.documents(), limit)

    def _allowed(self, passages: list[int]) -> list[int]:
        # As a scalar subquery, so that it looks up these passages' papers and never scans them all.
        return self._column(
            """SELECT p.id FROM search_passage p JOIN sources_document d ON d.id = p.document_id
            WHERE p.id = ANY(%s) AND (SELECT true FROM passing WHERE pk = d.paper_id)""",
            passages,
        )

    def _column(self, statement: str, value: Any) -> list[Any]:
        """Run SQL that reads the papers that pass as `passing`. The ORM would take longer than the database does."""
        try:
            papers, values = self._papers_sql
        except EmptyResultSet:  # Django can tell that no paper passes, as for the year 50000
            return []
        with connection.cursor() as cursor:
            cursor.execute(f"WITH passing (pk) AS ({papers}) {statement}", [*values, value])
            return [row[0] for row in cursor.fetchall()]

    @cached_property
    def _papers_sql(self) -> tuple[str, Sequence[Any]]:
        return self._filters.papers(self._workspace).values("pk").query.sql_with_params()


@dataclass
class Lane:
    """How the question searches the passages of one language."""

    language: str
    keywords: lexical.Keywords
    space: Space
    vector: np.ndarray | None  # None while the model cannot be used

    def closest(self, scope: Scope, limit: int) -> dict[int, float]:
        if self.vector is None:
            return {}
        anywhere = partial(vectors.nearest, self.space, self.vector)
        return scope.best(anywhere, partial(vectors.nearest_within, self.space, self.vector), limit)


class Retriever:
    """One question, ready to be put to any part of a workspace."""

    def __init__(self, workspace: Workspace, question: str) -> None:
        if len(question) > MAX_QUESTION:
            raise Refusal("question_too_long", _("Shorten the question to %d characters or fewer.") % MAX_QUESTION)
        self.workspace = workspace
        self.question = cues.without_framing(" ".join(storable(question).split()))
        self.aspect = cues.aspect_of(self.question)
        self.language = detect(self.question)
        self.terms = terms(self.question)[:MAX_TERMS]
        self._vectors: dict[tuple[int | None, str], np.ndarray] = {}
        spaces = Spaces(workspace)
        languages = spaces.languages if self.question else []
        searchers = lexical.searchers(workspace) if languages else {}
        self.lanes = [self._lane(spaces, each, lexical.Keywords(searchers[each], self.terms)) for each in languages]

    def _lane(self, spaces: Spaces, language: str, keywords: lexical.Keywords) -> Lane:
        wanted = spaces.ensure_wanted(self.language, language)
        space = spaces.answering(self.language, language) or wanted
        if not space.pending:  # otherwise the catching up fetches them
            local_models.fetch_in_background(space.model, language)
        if upkeep.needs_work(wanted) or upkeep.needs_work(space):
            upkeep.request(self.workspace)
        usable = space.dimensions and local_models.can_embed(space.model)
        return Lane(language, keywords, space, self._embed(space) if usable else None)

    def _embed(self, space: Space) -> np.ndarray | None:
        key = space.chosen_id, space.builtin
        try:
            if key not in self._vectors:
                self._vectors[key] = embedders.embed_question(space.model, self.question)
            embedders.check_dimensions(space.model, space.dimensions, self._vectors[key])
        except Refusal as refusal:
            logger.warning("Searching by keyword alone. %s", refusal.message)
            return None
        return self._vectors[key]

    def candidates(self, scope: Scope, limit: int) -> dict[int, float]:
        """The scores of the best `limit` passages of each language, best first within it."""
        return dict(pair for lane in self.lanes for pair in self._search(lane, scope, max(limit, DEPTH))[:limit])

    def unreached(self) -> dict[str, int]:
        """For each language that is partly searched by keyword alone, the passage id after which that is so."""
        return {
            lane.language: 0 if lane.vector is None else lane.space.filled_to
            for lane in self.lanes
            if lane.vector is None or lane.space.pending
        }

    def coverage(self, language: str, text: str) -> float:
        """The share of the question's terms that a text holds, with rare terms counting for more."""
        weights = next(lane.keywords.weights for lane in self.lanes if lane.language == language)
        return sum(weights[term] for term in weights.keys() & terms(text)) / (sum(weights.values()) or 1)

    def _search(self, lane: Lane, scope: Scope, depth: int) -> list[tuple[int, float]]:
        keyword = scope.best(lane.keywords.best, lane.keywords.best_within, depth)
        cosine = lane.closest(scope, depth)
        if lane.vector is not None:
            cosine |= vectors.cosines(lane.space, lane.vector, keyword.keys() - cosine.keys())
            keyword |= lane.keywords.scores(cosine.keys() - keyword.keys())
            baseline = lane.space.model.baseline
            cosine = {passage: (value - baseline) / (1 - baseline) for passage, value in cosine.items()}
        by_cosine, by_keyword = WEIGHTS[self.language, lane.language]
        found = [
            (passage, by_cosine * cosine.get(passage, 0) + by_keyword * keyword.get(passage, 0))
            for passage in sorted(keyword.keys() | cosine.keys())
        ]
        return sorted(found, key=lambda pair: -pair[1])
