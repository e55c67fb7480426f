"""Text with numbered citations: the shape of an answer, and of each part of a report."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from runs.checks.markers import escape, markers
from runs.graph.context import Collaborators, Notice, Sentence


class Claim(TypedDict):
    text: str
    start: int
    end: int
    citations: list[int]
    verdict: str
    reason: str
    detail: str


class Cited(TypedDict):
    answer: str
    citations: list[Sentence]
    claims: list[Claim]
    notices: list[Notice]


class Result(TypedDict, total=False):
    """What the last node of every graph leaves for the commit."""

    answer: str
    outcome: str
    citations: list[Sentence]
    claims: list[Claim]
    nearest: list[Sentence]
    notices: list[Notice]
    model: str
    tokens: int
    extra: dict[str, Any]


def identity(sentence: Sentence) -> tuple[Any, ...]:
    return sentence["passage_id"], sentence["sentence"]


def distinct(sentences: Iterable[Sentence]) -> list[Sentence]:
    first: dict[tuple[Any, ...], Sentence] = {}
    for sentence in sentences:
        first.setdefault(identity(sentence), sentence)
    return list(first.values())


class Numbering:
    """Numbers sentences from 1, in the order in which they are first cited."""

    def __init__(self) -> None:
        self._cited: dict[tuple[Any, ...], Sentence] = {}

    def cite(self, sentence: Sentence) -> int:
        return self._cited.setdefault(identity(sentence), {**sentence, "number": len(self._cited) + 1})["number"]

    @property
    def citations(self) -> list[Sentence]:
        return list(self._cited.values())


def uncited(markdown: str) -> Cited:
    """Our own words, such as a heading. Pass text from anyone else through `escape` first."""
    return Cited(answer=markdown, citations=[], claims=[], notices=[])


def quote(sentences: Sequence[Sentence], prefix: str = "> ") -> Cited:
    """Each sentence exactly as written, in a paragraph of its own."""
    parts = []
    for sentence in sentences:
        answer = f"{prefix}{escape(sentence['quote'])} [1]"
        claim = Claim(
            text=sentence["quote"],
            start=len(prefix),
            end=len(answer),
            citations=[1],
            verdict="supported",
            reason="quoted",
            detail="",
        )
        parts.append(Cited(answer=answer, citations=[{**sentence, "number": 1}], claims=[claim], notices=[]))
    return join(parts)


def join(parts: Iterable[Cited | str], separator: str = "\n\n", numbering: Numbering | None = None) -> Cited:
    """One text with one series of numbers. Give a `numbering` to share that series with other texts."""
    numbering = numbering or Numbering()
    whole = uncited("")
    for part in parts:
        whole["answer"] += separator if whole["answer"] else ""
        _append(whole, uncited(part) if isinstance(part, str) else part, numbering)
    whole["citations"] = numbering.citations
    return whole


def model_record(context: Collaborators, writer: str | None = None) -> dict[str, Any]:
    """The final state's `model` and `tokens`, and `notices` that says if the model changed on the way."""
    current = context.chat.model if context.chat else ""
    models = list(dict.fromkeys([*(model for model, _tokens in context.calls), current]))
    return {
        "model": current if writer is None else writer,
        "tokens": sum(tokens for _model, tokens in context.calls),
        "notices": [{"code": "model_changed", "models": list(filter(None, models))}] if len(models) > 1 else [],
    }


def _append(whole: Cited, part: Cited, numbering: Numbering) -> None:
    renumbered = {each["number"]: numbering.cite(each) for each in part["citations"]}
    # Where each marker began, and how far the text after it has moved.
    starts, shifts, position = [], [len(whole["answer"])], 0
    for marker in markers(part["answer"]):
        number = renumbered.get(int(marker["number"]), "?") if marker["number"] != "?" else "?"
        whole["answer"] += f"{part['answer'][position : marker.start()]}[{number}]"
        position = marker.end()
        starts.append(marker.start())
        shifts.append(len(whole["answer"]) - position)
    whole["answer"] += part["answer"][position:]
    for claim in part["claims"]:
        start, end = (offset + shifts[bisect_left(starts, offset)] for offset in (claim["start"], claim["end"]))
        citations = [renumbered[number] for number in claim["citations"]]
        whole["claims"].append({**claim, "start": start, "end": end, "citations": citations})
    whole["notices"] += [notice for notice in part["notices"] if notice not in whole["notices"]]
