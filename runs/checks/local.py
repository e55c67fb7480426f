"""The checks that send no text anywhere. They find disagreements; finding none proves nothing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runs.checks import names, numbers, polarity, support, words
from runs.checks.support import Infer, Signs

# Where the inference model cannot be asked, the share of a claim's content words that its sources must have.
LEAST_COVERAGE = 0.45
SHORTEST_QUOTATION = 3  # words; fewer are a term in scare quotes

_QUOTED = re.compile(r'(?<![\w"])"([^"]+)"|“([^”]+)”|「([^」]+)」|«([^»]+)»')
_OMISSION = re.compile(r"\.\.\.|…|\[[^\]]*\]")


class Finding(NamedTuple):
    reason: str
    detail: str = ""


@dataclass(frozen=True)
class Comparison:
    """A claim and what it cites. The title and the nearby sentences may say who "we" are and what "it" is."""

    claim: str
    sources: Sequence[str]
    title: str = ""
    nearby: str = ""

    def disagreement(self, infer: Infer | None) -> Finding | None:
        """Give no `infer` for a claim that is not a sentence, such as a table row."""
        if any(_squeezed(self.claim) == _squeezed(source) for source in self.sources):
            return None
        if self.is_across_languages:
            return self._quotation() or self._number()
        if found := self.plain_disagreement():
            return Finding("off_topic") if self._coverage < LEAST_COVERAGE / 2 else found
        if infer is None or words.language(self.claim) != "en":
            return Finding("off_topic") if self._coverage < LEAST_COVERAGE else self._opposition or self._unknown_name
        signs = self.signs(infer)
        return None if support.is_borne_out(signs) else self._likeliest_reason(signs)

    @cached_property
    def is_across_languages(self) -> bool:
        return {words.language(source) for source in self.sources} != {words.language(self.claim)}

    def plain_disagreement(self) -> Finding | None:
        """One that no other sign can outweigh."""
        if found := self._quotation() or self._number():
            return found
        # In a loose paraphrase a few matching words are chance, and what follows is only one sign among others.
        if not (followed := [row for row in self._rows if support.follows(self._row, row)]):
            return None
        if phrase := polarity.edited_negation(self._row, followed):
            return Finding("negation", phrase)
        if word := polarity.changed_direction(self._row, followed, polarity.SAME_WORDING):
            return Finding("direction", word)
        name = names.swapped(self._row, followed, self._known)
        return Finding("name", name) if name else None

    def signs(self, infer: Infer) -> Signs:
        claim = numbers.in_units_of(self.sources, self.claim)
        inferred = support.inference(claim, self._row, self.sources, self._rows, self.title, infer)
        return Signs(self._coverage, *inferred, bool(self._opposition), bool(self._unknown))

    def _likeliest_reason(self, signs: Signs) -> Finding:
        if signs.coverage < LEAST_COVERAGE:
            return Finding("off_topic")
        unexplained = Finding("contradicted" if signs.contradiction > math.log(0.5) else "goes_beyond")
        return self._opposition or self._unknown_name or unexplained

    def _quotation(self) -> Finding | None:
        given = _letters(" ".join([*self.sources, self.title]))
        languages = {words.language(source) for source in self.sources}
        for match in _QUOTED.finditer(self.claim):
            quoted = match[match.lastindex or 0]
            is_checkable = len(words.read(quoted)) >= SHORTEST_QUOTATION and words.language(quoted) in languages
            if is_checkable and not all(_letters(part) in given for part in _OMISSION.split(quoted)):
                return Finding("quotation", quoted[:100])
        return None

    def _number(self) -> Finding | None:
        found = numbers.disagreement(self.claim, self.sources, self.title)
        return found and Finding(*found)

    @cached_property
    def _row(self) -> words.Row:
        return words.read(self.claim)

    @cached_property
    def _rows(self) -> list[words.Row]:
        return [words.read(source) for source in self.sources]

    @cached_property
    def _known(self) -> words.Row:
        return [word for row in self._rows for word in row]

    @cached_property
    def _coverage(self) -> float:
        return support.coverage(self._row, self._rows, words.read(self.title))

    @cached_property
    def _unknown(self) -> list[int]:
        return names.unknown(self._row, self._known + words.read(f"{self.title} {self.nearby}"))

    @cached_property
    def _unknown_name(self) -> Finding | None:
        return Finding("name", self._row[self._unknown[0]].text) if self._unknown else None

    @cached_property
    def _opposition(self) -> Finding | None:
        rows = (self._row, self._rows)
        if phrase := polarity.edited_negation(*rows) or polarity.unmatched_negation(*rows):
            return Finding("negation", phrase)
        word = polarity.changed_direction(*rows, polarity.SAME_PLACE)
        return Finding("direction", word) if word else None


def _squeezed(text: str) -> str:
    return re.sub(r"[\s\"'“”‘’]|[.。,;]+\Z", "", words.tidy(text).casefold())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", words.tidy(text).casefold())
