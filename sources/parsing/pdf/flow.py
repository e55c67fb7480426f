"""Rejoin paragraphs that a column, a page or a float interrupted, and cut them into located sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import cast

from sources.parsing.cleaning import clean_typeset
from sources.parsing.passages import Block, Heading, Paragraph
from sources.parsing.pdf.geometry import Line
from sources.parsing.pdf.hyphens import Joiner
from sources.parsing.pdf.paragraphs import BULLET, CAPTION, MATH, Run, ends_sentence, is_beneath, wordiness
from sources.parsing.pdf.style import Style
from sources.parsing.sections import ABSTRACT
from sources.parsing.sentences import MAX_SENTENCE, sentence_spans
from sources.parsing.types import Kind, Sentence

_LOOK_BACK = 12
_MAX_FLOAT_PAGES = 8
_ABBREVIATION = re.compile(r"\b(?:al|e\.g|i\.e|Figs?|Eqs?|cf|vs|[A-Z])\.\Z")
_WORD = re.compile(r"[^\W_]{2}")
_LEADERS = re.compile(r"(?:\. ?){6}")


def rejoin(runs: list[Run], style: Style) -> list[Run]:
    kept: list[Run] = []
    flow: list[Run] = []
    for run in runs:
        if run.role in ("scrap", "row", "formula"):
            # A sentence that lost its formula must not be quoted as if it were whole.
            if run.role == "formula" and flow and is_beneath(flow[-1].last, run.first, 3.5):
                flow.append(run)
            continue
        start = None
        if run.role == "body":
            start = _continued(flow, run, style)
        elif run.role == "note":
            start = _continued([note for note in kept[-1:] if note.role == "note"], run, style)
            start = start or (_continued(flow[-1:], run, style) if run.text[0].islower() else None)
        if start:
            start.lines += run.lines
            start.full = run.full
            continue
        if run.role in ("body", "abstract", "heading"):
            flow.append(run)
        kept.append(run)
    return kept


def _continued(flow: list[Run], run: Run, style: Style) -> Run | None:
    """The unfinished paragraph that this run carries on, if any."""
    if BULLET.match(run.text) and (run.text[0] not in "[(0123456789" or any(BULLET.match(r.text) for r in flow[-1:])):
        return None
    lower = run.text[0].islower()
    nearest = True
    for earlier in flow[: -_LOOK_BACK - 1 : -1]:
        if earlier.role == "formula" or run.first.frame.page - earlier.last.frame.page > _MAX_FLOAT_PAGES:
            return None
        if earlier.role == "heading":
            nearest = False
        elif style.same_size(earlier.last, run.first):
            unfinished = not earlier.is_closed or _ABBREVIATION.search(earlier.last.text)
            adjacent = nearest and is_beneath(earlier.last, run.first, style.leading + 1.5)
            if unfinished and lower and (adjacent or earlier.full):
                return earlier
            if unfinished and nearest and _runs_on(earlier, run, adjacent, style):
                return earlier
            if adjacent:
                return None
            nearest = False
        if not nearest and not lower:
            return None
    return None


def _runs_on(earlier: Run, run: Run, adjacent: bool, style: Style) -> bool:
    """Whether a run that starts with a capital, a digit or a Chinese character goes on from an unfinished one."""
    if adjacent and len(run.lines) == 1 and wordiness(run.text) < 0.3:
        return True
    if adjacent and run.first.baseline - earlier.last.baseline > 1.3 * style.leading * run.first.size:
        return False
    indented = len(run.lines) > 1 and run.first.x0 - run.lines[1].x0 > 0.7 * run.first.size
    return earlier.full and not indented and not style.is_bold(run.first) and earlier.last.text[-1] not in ":："


def to_blocks(runs: list[Run], joiner: Joiner) -> Iterator[Block]:
    for index, run in enumerate(runs):
        text, starts = joiner.join(run.lines)
        if run.role == "heading":
            yield Heading(clean_typeset(text), run.level)
            continue
        kind = cast(Kind, run.role)
        spans = [(0, len(text))] if kind == "table" and len(text) < MAX_SENTENCE else sentence_spans(text)
        if kind == "abstract" and spans and (label := ABSTRACT.match(text)):
            spans = [(max(start, label.end()), end) for start, end in spans if end > label.end()]
        sentences = [_located(text, span, starts, run.lines) for span in spans]
        if kind == "caption" and _heads_table(runs, index):
            kind = "table"
        yield Paragraph([sentence for sentence in sentences if _is_worth_keeping(sentence.text, kind)], kind)


def _heads_table(runs: list[Run], index: int) -> bool:
    caption = CAPTION.match(runs[index].text)
    return bool(caption and caption["table"]) and any(run.role == "table" for run in runs[index + 1 : index + 2])


def captions_first(runs: list[Run]) -> None:
    """Move a caption printed under its table above it, so that the rows are read with it."""
    start = None
    for index, run in enumerate(runs):
        if run.role == "table":
            start = index if start is None else start
            continue
        caption = CAPTION.match(run.text) if run.role == "caption" else None
        if caption and caption["table"] and start is not None and not (start and _heads_table(runs, start - 1)):
            runs[start : index + 1] = [run, *runs[start:index]]
        start = None


def _is_worth_keeping(text: str, kind: Kind) -> bool:
    """Not a line of a table of contents, nor the remains of a formula or a figure."""
    if not _WORD.search(text) or _LEADERS.search(text):
        return False
    if kind == "table":
        return True
    if kind == "note" and "://" not in text and (text[0] == "©" or (text.count(" ") < 3 and text.isascii())):
        return False
    if not MATH.search(text) or "://" in text:
        return True
    if ends_sentence(text) or text[-1] in ":,":
        return wordiness(text) > 0.05 or (text[0].isupper() and text.isascii())
    return wordiness(text) > 0.4 or wordiness(text) * len(text) > 40


def _located(text: str, span: tuple[int, int], starts: list[int], lines: list[Line]) -> Sentence:
    start, end = span
    covered = range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))
    boxes = [lines[index].box(start - starts[index], end - starts[index]) for index in covered]
    return Sentence(clean_typeset(text[start:end]), boxes[0].page, boxes)
