"""The second stage: order passages by what their paper, their section and a reranker add to the first score."""

from collections import Counter
from collections.abc import Sequence

from django.conf import settings

from citedrag import encoders
from citedrag.encoders import runtime
from sources.search import hits
from sources.search.hits import Hit
from sources.search.language import ENGLISH, LANGUAGES, detect, normalise
from sources.search.retrieval import Retriever, Scope

POOL = 40
PAPER_WEIGHT = 0.6  # of the best score in the same paper
ASPECT_WEIGHT = 3
RERANKER_WEIGHT = 0.9
RERANKED = 12
# A passage this far behind the leader is not worth the reranker's time, unless it heads its language and is plausible.
OUT_OF_REACH = 7
PLAUSIBLE = 5 * (1 + PAPER_WEIGHT)
# Across languages, chance likeness scores high. Such a passage drops back unless the reranker rates it the best answer.
OTHER_LANGUAGE_DOUBT = 6
IRRELEVANT = -11.0  # about the least that the reranker gives


def gather(retriever: Retriever, scope: Scope, limit: int = POOL) -> list[Hit]:
    """Best first. This is the last step that needs the database."""
    found = hits.load(retriever.workspace, retriever.candidates(scope, max(limit, POOL)))
    paper_best: dict[tuple[str, str], float] = {}
    for hit in found:
        hit.score += PAPER_WEIGHT * paper_best.setdefault((hit.paper_id, hit.language), hit.score)
        if aspect := retriever.aspect:
            hit.score += ASPECT_WEIGHT * (aspect.fits_section(hit.section) + aspect.shown_in(hit.text))
    return best_first(found)


def shortlist(retriever: Retriever, found: list[Hit], size: int = RERANKED) -> list[Hit]:
    """The passages for the reranker to read. The multilingual one is half as fast, so it gets fewer."""
    chosen = []
    for language in LANGUAGES:
        most = size if retriever.language == language == ENGLISH else 2 * size // 3
        same = [hit for hit in found if hit.language == language]
        rivals = same if language == retriever.language else found  # another language never crowds out its own
        in_reach = [
            hit
            for place, hit in enumerate(same)
            if hit.score >= rivals[0].score - OUT_OF_REACH or (place < 2 and hit.score >= PLAUSIBLE)
        ]
        chosen += _leaving_room(in_reach, 2 * most // 3)[:most]
    return chosen


def _leaving_room(found: list[Hit], per_paper: int) -> list[Hit]:
    """Move each paper's later passages to the back, so that one long paper cannot shut the others out."""
    seen: Counter[str] = Counter()
    early: list[Hit] = []
    late: list[Hit] = []
    for hit in found:
        seen[hit.paper_id] += 1
        (early if seen[hit.paper_id] <= per_paper else late).append(hit)
    return early + late


def rerank(retriever: Retriever, found: list[Hit], listed: list[Hit]) -> dict[int, float]:
    """Blend the reranker's view of `listed` into the scores, sort `found` again, and return that view."""
    judged = judge(retriever, [(hit.language, _with_title(hit)) for hit in listed])
    relevance = {hit.passage_id: value for hit, value in zip(listed, judged, strict=True)}
    to_beat = max([0, *(relevance[hit.passage_id] for hit in listed if hit.language == retriever.language)])
    for language in LANGUAGES:
        same = [hit for hit in found if hit.language == language]
        unread = min((relevance[hit.passage_id] for hit in same if hit.passage_id in relevance), default=IRRELEVANT)
        for hit in same:
            doubted = language != retriever.language and relevance.get(hit.passage_id, IRRELEVANT) < to_beat
            hit.score += RERANKER_WEIGHT * relevance.get(hit.passage_id, unread) - OTHER_LANGUAGE_DOUBT * doubted
    found[:] = best_first(found)
    return relevance


def judge(retriever: Retriever, texts: Sequence[tuple[str, str]], wording: str = "") -> list[float]:
    """For each (passage's language, text), the log-odds that it answers, on the English reranker's scale."""
    english = [retriever.language == language == detect(text) == ENGLISH for language, text in texts]
    others = [pair for pair, is_english in zip(texts, english, strict=True) if not is_english]
    plain = [text for (_language, text), is_english in zip(texts, english, strict=True) if is_english]
    judged = {
        True: iter(_read(encoders.ENGLISH_RERANKER, wording or retriever.question, plain)),
        False: iter(_judge_multilingual(retriever, others)),
    }
    return [next(judged[is_english]) for is_english in english]


def _judge_multilingual(retriever: Retriever, texts: list[tuple[str, str]]) -> list[float]:
    if not encoders.is_ready(settings.MODELS_DIR, encoders.MULTILINGUAL_RERANKER):
        return [IRRELEVANT + 30 * min(retriever.coverage(*pair), 0.6) for pair in texts]  # until it is fetched
    judged = _read(encoders.MULTILINGUAL_RERANKER, retriever.question, [text for _language, text in texts])
    return [min(2 * value - 1.5, value + 1) for value in judged]  # it marks irrelevant text down half as far


def _read(reranker: str, question: str, texts: list[str]) -> list[float]:
    if not texts:
        return []
    return runtime.load(settings.MODELS_DIR, reranker).judge(normalise(question), [normalise(text) for text in texts])


def _with_title(hit: Hit) -> str:
    readable = hit.language != ENGLISH or detect(hit.title) == ENGLISH
    return f"{hit.title[:300]}. {hit.text}" if readable else hit.text


def best_first(found: list[Hit]) -> list[Hit]:
    return sorted(found, key=lambda hit: -hit.score)
