"""Weigh the sentences of the best passages, and decide whether they answer the question at all."""

import math
import re
from dataclasses import dataclass, field

from sources.search import cues, hits, ranking
from sources.search.hits import Hit, Quote
from sources.search.language import ENGLISH
from sources.search.retrieval import Retriever, Scope

# A sentence's score. The reranker overrates one that only repeats the question's words, hence the weight below zero.
BY_RERANKER, BY_PASSAGE, BY_COVERAGE, BY_ASPECT, BY_OWN_WORK = 0.39, 0.27, -1.4, 1.9, 1.5
POOR_QUOTE = -2  # for title pages, fragments and questions
WORTH_QUOTING = 4.5  # at most this far behind the best sentence
UNRELATED = -4.6  # below this, sharing half of a short question's words is chance
WIDEST_SCOPE, LONGEST_QUESTION = 200, 20  # papers and terms: the weights were fitted up to here

_PROSE = re.compile(r"(?:\b[a-z]+,? ){6}|。")


@dataclass
class ReadPassage:
    hit: Hit
    quotes: list[Quote]
    relevance: float
    confidence: float = field(init=False)  # log-odds that it answers the question


class Reading:
    """Making one needs the database, and `weigh` needs only the processor."""

    def __init__(self, retriever: Retriever, scope: Scope, passages: int) -> None:
        self._retriever = retriever
        found = ranking.gather(retriever, scope)
        if not cues.ABOUT_AUTHORS.search(retriever.question):
            found = [hit for hit in found if not _is_title_block(hit)] or found
        self._found = ranking.shortlist(retriever, found, passages)
        self._quotes = hits.quotes(self._found)

    def weigh(self, papers: int, closely: int) -> list[ReadPassage]:
        """Best first. The first `closely` are read sentence by sentence; `papers` is how many were searched."""
        relevance = ranking.rerank(self._retriever, self._found, list(self._found))
        passages = [
            ReadPassage(hit, self._quotes[hit.passage_id], relevance[hit.passage_id])
            for hit in self._found
            if self._quotes[hit.passage_id]
        ]
        sentences = [(each.hit.language, _in_section(quote)) for each in passages[:closely] for quote in each.quotes]
        judged = iter(ranking.judge(self._retriever, sentences, cues.in_authors_voice(self._retriever.question)))
        for place, passage in enumerate(passages):
            values = [next(judged) if place < closely else ranking.IRRELEVANT for _quote in passage.quotes]
            for quote, value in zip(passage.quotes, values, strict=True):
                quote["score"] = self._sentence_score(passage.hit, quote["quote"], value)
            best_sentence = max(values) if place < closely else passage.relevance
            passage.confidence = self._confidence(passage, best_sentence, papers)
        return passages

    def _sentence_score(self, hit: Hit, text: str, relevance: float) -> float:
        coverage = self._retriever.coverage(hit.language, text)
        shown = self._retriever.aspect.shown_in(text) if self._retriever.aspect else 0
        poor = _is_title_block(hit) or text.endswith(("?", "？")) or len(text.encode()) < 20
        score = BY_RERANKER * relevance + BY_PASSAGE * hit.score + BY_COVERAGE * coverage + BY_ASPECT * shown
        return score + BY_OWN_WORK * cues.tells_own_work(self._retriever.question, text) + POOR_QUOTE * poor

    def _confidence(self, passage: ReadPassage, best_sentence: float, papers: int) -> float:
        """Chance matches get better with more papers and with longer questions, so both raise the bar."""
        retriever, hit = self._retriever, passage.hit
        judged = 0.34 * passage.relevance + 0.25 * best_sentence
        breadth = math.log(min(max(papers, 1), WIDEST_SCOPE))
        if not retriever.language == hit.language == ENGLISH:
            is_brief = papers == 1 and len(retriever.terms) <= LONGEST_QUESTION  # "使用了什么模型" scores low anywhere
            return judged - 0.25 * breadth + 3.2 + 1.5 * is_brief
        text, aspect = f"{hit.title} {hit.section} {hit.text}", retriever.aspect
        if aspect and aspect is not cues.FINDINGS and aspect.shown_in(hit.text):
            text = " ".join([text, *aspect.asked.findall(retriever.question)])  # "n = 40" covers "sample size"
        coverage = retriever.coverage(hit.language, text)
        if judged < UNRELATED and coverage < 0.7:
            return judged
        length = math.log(1 + min(max(len(set(retriever.terms)), 2), LONGEST_QUESTION))
        return judged + 9 * coverage - 0.46 * breadth - 2.3 * length + 4.2


def _in_section(quote: Quote) -> str:
    heading = quote["section"].split(" › ")[-1]
    return f"{heading}: {quote['quote']}" if heading else quote["quote"]


def _is_title_block(hit: Hit) -> bool:
    """It matches any question on the paper's subject and answers none, unless it holds an unmarked abstract."""
    return hit.kind == "front" and not _PROSE.search(hit.text)


def answers(passages: list[ReadPassage], leeway: float = 0) -> bool:
    return any(passage.confidence > -leeway for passage in passages)


def best_quotes(passages: list[ReadPassage], limit: int) -> list[Quote]:
    ranked = sorted((quote for passage in passages for quote in passage.quotes), key=lambda quote: -quote["score"])
    return distinct([quote for quote in ranked if quote["score"] >= ranked[0]["score"] - WORTH_QUOTING])[:limit]


def telling_quote(passage: ReadPassage) -> Quote:
    """The sentence to stand for a passage that does not answer: its best of a readable length."""
    return max(passage.quotes, key=lambda quote: (len(quote["quote"].encode()) >= 60, quote["score"]))


def distinct(quotes: list[Quote]) -> list[Quote]:
    """A paper may hold the same sentence twice, or in two copies of its file."""
    first: dict[tuple[str, str], Quote] = {}
    for quote in quotes:
        first.setdefault((quote["paper_id"], "".join(filter(str.isalnum, quote["quote"].lower()))), quote)
    return list(first.values())
