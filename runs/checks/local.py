"""The checks that need no model. They find disagreements; finding none proves nothing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from runs.checks import polarity, quantities, words
from runs.checks.words import Word
from sources.parsing.sentences import CJK

# The share of a claim's content words that its sources must have. Set on SciFact's training claims.
LEAST_COVERAGE = 0.45

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|「([^」]+)」|«([^»]+)»')
_OMISSION = re.compile(r"\.\.\.|…|\[[^\]]*\]")
_SHORTEST_QUOTATION = 3  # words; fewer are a term in scare quotes
_NAME = re.compile(rf"[^\W_{CJK}]+(?:[-‐]\d+[^\W_{CJK}]*)*")
_AUTHORS = re.compile(r"\b[A-Z][\w-]+ et al\.?,?(?: \(?(?:19|20)\d\d\)?)?")


class Finding(NamedTuple):
    reason: str
    detail: str = ""


def disagreement(claim: str, sources: Sequence[str], background: str = "") -> Finding | None:
    """`background` is the sources' titles and neighbouring sentences. It can supply a name, but no result."""
    if any(_squeezed(claim) == _squeezed(source) for source in sources):
        return None
    if is_across_languages(claim, sources):
        return _quotation(claim, sources, background) or _numbers(claim, sources, background)
    row, rows = words.read(claim), [words.read(source) for source in sources]
    if coverage(row, rows, words.read(background)) < LEAST_COVERAGE:
        return Finding("off_topic")
    if found := _quotation(claim, sources, background) or _numbers(claim, sources, background):
        return found
    if phrase := polarity.changed_negation(row, rows):
        return Finding("negation", phrase)
    if word := polarity.changed_direction(row, rows):
        return Finding("direction", word)
    return _names(claim, " ".join([*sources, background]))


def is_across_languages(claim: str, sources: Sequence[str]) -> bool:
    return {words.language(source) for source in sources} != {words.language(claim)}


def coverage(claim: list[Word], sources: list[list[Word]], background: list[Word]) -> float:
    wanted = {word.key for word in claim if word.key}
    given = {word.key for source in sources for word in source}
    return len(wanted & given) / len(wanted) if wanted else 1


def _squeezed(text: str) -> str:
    return re.sub(r"[\s\"'“”‘’]|[.。,;]+\Z", "", words.tidy(text).casefold())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", words.tidy(text).casefold())


def _quotation(claim: str, sources: Sequence[str], background: str) -> Finding | None:
    given = _letters(" ".join([*sources, background]))
    for match in _QUOTED.finditer(claim):
        quoted = match[match.lastindex or 0]
        is_checkable = len(words.read(quoted)) >= _SHORTEST_QUOTATION and any(
            not is_across_languages(quoted, [source]) for source in sources
        )
        if is_checkable and not all(_letters(part) in given for part in _OMISSION.split(quoted)):
            return Finding("quotation", quoted[:100])
    return None


def _numbers(claim: str, sources: Sequence[str], background: str) -> Finding | None:
    given = [each for source in sources for each in (*quantities.quantities(source), *quantities.loose_numbers(source))]
    for claimed in quantities.quantities(claim):
        if claimed.is_spelled and claimed.readings == (1,):
            continue
        if not any(quantities.agrees(claimed, each) for each in given):
            return Finding(
                "unit" if any(quantities.same_number(claimed, each) for each in given) else "number", claimed.text
            )
    return None


def _names(claim: str, given: str) -> Finding | None:
    letters = _letters(given)
    initials = "".join(word.lower[0] for word in words.read(given) if word.key)
    for match in _NAME.finditer(claim):
        name = match[0]
        is_symbol = sum(map(str.isupper, name)) >= 2 or (name[0].isalpha() and any(map(str.isdigit, name)))
        is_proper = name.istitle() and len(name) > 2 and bool(re.search(r"[a-z,] \Z", claim[: match.start()]))
        bare = _letters(name).removesuffix("s")
        if (
            (is_symbol or is_proper)
            and bare not in letters
            and bare not in initials
            and words.stem(bare)[:5] not in letters
        ):
            return Finding("name", name)
    return None
