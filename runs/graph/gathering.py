"""The ways to collect evidence for a question. Every one of them stays inside the run's filters."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any, TypedDict

from runs.graph import intent
from runs.graph.cited import distinct
from runs.graph.context import Collaborators, Filters, Notice, Sentence

MOST_SUMMARISED = 8
MOST_EXAMINED = 30
QUOTES_PER_ROLE = 4
# Bounds the checkpoint; a model is seldom shown more.
MOST_SENTENCES = 120


class Gathered(TypedDict):
    quotes: list[Sentence]  # the answer, if there is no chat model; none if nothing answers the question
    evidence: list[Sentence]  # for a chat model, best first
    nearest: list[Sentence]
    coverage: dict[str, int]
    notices: list[Notice]


def nothing(*notices: Notice) -> Gathered:
    return Gathered(quotes=[], evidence=[], nearest=[], coverage={}, notices=list(notices))


def search(context: Collaborators, queries: Sequence[str], filters: Filters) -> Gathered:
    """What any of the wordings finds."""
    results = []
    for query in queries:
        context.trace("search", query=query)
        results.append(context.library.find(query, filters))
    answers = [found for found in results if found.answerable]
    return Gathered(
        quotes=answers[0].sentences if answers else [],
        evidence=_in_turn([found.for_model for found in answers]),
        nearest=results[0].nearest,
        coverage=results[0].coverage,
        notices=[],
    )


def follow_up(context: Collaborators, question: str, history: Sequence[dict[str, Any]], filters: Filters) -> Gathered:
    """A question that no model has rewritten is searched with the help of the earlier one."""
    joined = f"{intent.earlier_question(history)} {question}"
    if intent.continues(question):
        return search(context, [joined], filters)
    if not intent.points_back(question):
        return search(context, [question], filters)
    if earlier := earlier_papers(context, history, filters):
        within = search(context, [question], {**filters, "paper_ids": [paper["paper_id"] for paper in earlier]})
        if within["quotes"]:
            return within
    # The earlier question would find its own answer again, which is no answer to this one.
    found = search(context, [joined], filters)
    said = " ".join(turn["answer"] for turn in history[-1:]).replace("\\", "")
    found["quotes"] = [each for each in found["quotes"] if context.chat or each["quote"] not in said]
    return found if found["quotes"] else search(context, [question], filters)


def earlier_papers(context: Collaborators, history: Sequence[dict[str, Any]], filters: Filters) -> list[dict[str, Any]]:
    """Those that the latest cited answer drew on, as far as the filters allow."""
    cited: list[str] = next((turn["paper_ids"] for turn in reversed(history) if turn["paper_ids"]), [])
    allowed = [each for each in cited if each in (filters.get("paper_ids") or cited)]
    return context.library.papers({**filters, "paper_ids": allowed}) if allowed else []


def summary(
    context: Collaborators, question: str, history: Sequence[dict[str, Any]], filters: Filters
) -> Gathered | None:
    """None if it is a topic that is to be summarised, and not a paper."""
    papers = context.library.papers(filters)
    if not papers:
        return None
    if not intent.names_no_paper(question):
        papers = intent.papers_named(question, papers)
        if not 1 <= len(papers) <= MOST_SUMMARISED:
            return None
    elif not filters.get("paper_ids"):
        papers = earlier_papers(context, history, filters) or papers
        if len(papers) > 1 and not (history or filters or intent.is_plural(question)):
            return nothing({"code": "which_paper", "most": MOST_SUMMARISED})
    if len(papers) > MOST_SUMMARISED:
        return nothing({"code": "which_paper", "most": MOST_SUMMARISED})
    context.trace("read", papers=[paper["title"] for paper in papers])
    overviews = [context.library.overview(paper["paper_id"]) for paper in papers]
    return {
        **nothing(),
        "coverage": {"searched": len(papers), "without_text": 0},
        "quotes": [sentence for overview in overviews for sentence in _abstract_and_conclusions(overview)],
        "evidence": _in_turn([_across_sections(overview) for overview in overviews]),
    }


def which_papers(context: Collaborators, question: str, filters: Filters) -> Gathered:
    topic = intent.topic(question)
    context.trace("search", query=topic)
    overall = context.library.find(topic, filters)
    candidates = context.library.likely_papers(topic, filters, MOST_EXAMINED)
    context.trace("each_paper", count=len(candidates))
    by_paper = context.library.per_paper(topic, candidates)
    matches = sorted(filter(None, by_paper.values()), key=lambda sentences: -sentences[0]["score"])
    searched = overall.coverage["searched"]
    caveat = {"code": "list_partial" if len(candidates) < searched else "list_by_search", "examined": len(candidates)}
    return Gathered(
        quotes=[sentences[0] for sentences in matches],
        evidence=_in_turn(matches),
        nearest=overall.nearest,
        coverage=overall.coverage,
        notices=[{**caveat, "searched": searched}] if matches else [],
    )


def _abstract_and_conclusions(overview: list[Sentence]) -> list[Sentence]:
    abstract, conclusion = (
        [each for each in overview if each.get("role") == role] for role in ("abstract", "conclusion")
    )
    return (abstract[: 3 * QUOTES_PER_ROLE] or overview[:QUOTES_PER_ROLE]) + conclusion[:QUOTES_PER_ROLE]


def _across_sections(overview: list[Sentence]) -> list[Sentence]:
    """A sentence from each section in turn, so that a small context still reaches the paper's end."""
    sections: dict[str, list[Sentence]] = {}
    for sentence in sorted(overview, key=lambda each: each.get("role", "section") == "section"):
        sections.setdefault(sentence["section"], []).append(sentence)
    return _in_turn(list(sections.values()))


def _in_turn(rankings: Sequence[list[Sentence]]) -> list[Sentence]:
    return distinct(filter(None, chain.from_iterable(zip_longest(*rankings))))[:MOST_SENTENCES]
