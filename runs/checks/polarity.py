"""Does a claim deny what its source says, or point the other way?"""

from collections.abc import Iterator
from functools import lru_cache

from runs.checks import lexicon
from runs.checks.words import Word, matching_words, resemblance, shared_run, stem

Row = list[Word]

# Below this resemblance, two words are not taken to speak of the same thing.
SAME_PLACE = 1.0
# This many words in unbroken order show that a claim follows its source's wording.
SAME_WORDING = 3

_HELPERS = frozenset(["do", "does", "did", "to", "a", "an", "any", "of"])
_SIDES: dict[str, set[tuple[int, int]]] = {}
for _scale, _ends in enumerate(lexicon.OPPOSITES):
    for _side, _listed in enumerate(_ends):
        for _each in _listed:
            _SIDES.setdefault(stem(_each), set()).add((_scale, _side))


def changed_negation(claim: Row, sources: list[Row]) -> str | None:
    """The denying words that only one side has."""
    return _edited_negation(claim, sources) or _unmatched_negation(claim, sources)


def changed_direction(claim: Row, sources: list[Row]) -> str | None:
    """The claim's word whose place in the source is taken by its opposite."""
    for at, word in enumerate(claim):
        opposed, agreeing = 0.0, 0.0
        for source in sources:
            for there, other in enumerate(source):
                if (relation := _relation(word.lower, other.lower)) < 0:
                    # "Not higher" does not contradict "lower".
                    if _is_denied(claim, at) == _is_denied(source, there):
                        opposed = max(opposed, resemblance(claim, at, source, there))
                elif relation > 0:
                    agreeing = max(agreeing, resemblance(claim, at, source, there) + 0.01)
        if opposed >= SAME_PLACE and opposed > MARGIN * agreeing:
            return word.text
    return None


MARGIN = 1.3


@lru_cache(maxsize=50_000)
def _relation(one: str, other: str) -> int:
    """1 for words that point the same way, -1 for opposites, else 0."""
    if stem(one) == stem(other):
        return 1
    sides, other_sides = _SIDES.get(stem(one), set()), _SIDES.get(stem(other), set())
    if sides & other_sides:
        return 1
    if any((scale, 1 - side) in other_sides for scale, side in sides):
        return -1
    return -1 if _prefix_opposes(one, other) or _prefix_opposes(other, one) else 0


def _prefix_opposes(one: str, other: str) -> bool:
    if len(other) >= 4 and any(one == prefix + other for prefix in lexicon.NEGATING_PREFIXES):
        return True
    return any(
        one.startswith(first)
        and other.startswith(second)
        and len(one) > len(first) + 3
        and stem(one.removeprefix(first)) == stem(other.removeprefix(second))
        for first, second in lexicon.OPPOSED_PREFIXES
    )


def _negators(row: Row) -> Iterator[int]:
    for at, word in enumerate(row):
        following = row[at + 1].lower if at + 1 < len(row) else ""
        is_nitric_oxide = word.text == "NO"
        if word.lower in lexicon.NEGATORS and following not in lexicon.NOT_NEGATING and not is_nitric_oxide:
            yield at


def _is_denied(row: Row, at: int) -> bool:
    return any(0 < at - negator <= 3 for negator in _negators(row))


def _denies_anything(row: Row) -> bool:
    return any(
        word.lower in lexicon.NEGATORS
        or word.lower in lexicon.SOFT_NEGATORS
        or (
            len(word.lower) > 6
            and word.lower.startswith(("un", "non", "insig", "ineff", "insuff", "inab", "inad", "incon"))
            and not word.lower.startswith(("under", "uni"))
        )
        for word in row
    )


def _edited_negation(claim: Row, sources: list[Row]) -> str | None:
    """The same wording, but for a negator. This holds however many other negations the sentence has."""
    for at in _negators(claim):
        if _fits_better_without(claim, at, sources):
            return _phrase(claim, at)
    for source in sources:
        for there in _negators(source):
            fit = _fits_better_without(source, there, [claim])
            if fit and not any(_fit_without(source, there, other) >= fit for other in sources):
                return _phrase(source, there)
    return None


def _fits_better_without(row: Row, at: int, others: list[Row]) -> int:
    without = max(_fit_without(row, at, other) for other in others)
    with_it = max((shared_run(row, at, other, there) for other in others for there in _negators(other)), default=0)
    return without if without >= SAME_WORDING and without > with_it else 0


def _fit_without(row: Row, at: int, other: Row) -> int:
    """The longest run of `other` that reads as `row` does around its negator, once that is taken out."""
    before = at - 2 if at and row[at - 1].lower in _HELPERS else at - 1
    best = 0
    for gap in range(len(other) + 1):
        for left, right in {
            (at - 1, at + 1),
            (before, at + 1),
            (before, at + 2 if at + 1 < len(row) and row[at + 1].lower in _HELPERS else at + 1),
        }:
            # Another small word may stand where the negator did: "with" for "without", "a" for "no".
            for width in (0, 1) if gap < len(other) and not other[gap].key else (0,):
                if any(word.lower in lexicon.NEGATORS for word in other[max(0, gap - 1) : gap + width]):
                    continue
                leading = matching_words(row, left, other, gap - 1, -1)
                trailing = matching_words(row, right, other, gap + width, 1)
                if (leading or (left < 0 and gap == 0)) and (trailing or right == len(row)):
                    best = max(best, leading + trailing)
    return best


def _unmatched_negation(claim: Row, sources: list[Row]) -> str | None:
    """In other words: one side denies a word, and the other has that word in the same place and denies nothing."""
    for at in _negators(claim):
        place = _closest(claim, _denied_word(claim, at), sources)
        if place and not _denies_anything(place[0]):
            return _phrase(claim, at)
    if not _denies_anything(claim):
        for at in range(len(claim)):
            if place := _closest(claim, at, sources):
                source, there = place
                for negator in _negators(source):
                    if _denied_word(source, negator) == there:
                        return _phrase(source, negator)
    return None


def _denied_word(row: Row, negator: int) -> int | None:
    following = range(negator + 1, min(len(row), negator + 5))
    return next((at for at in following if row[at].key and not row[at].lower.endswith("ly")), None)


def _closest(claim: Row, at: int | None, sources: list[Row]) -> tuple[Row, int] | None:
    if at is None or not claim[at].key:
        return None
    places = [
        (resemblance(claim, at, source, there), source, there)
        for source in sources
        for there, word in enumerate(source)
        if word.key == claim[at].key or _relation(word.lower, claim[at].lower) > 0
    ]
    best = max(places, key=lambda place: place[0], default=None)
    return best[1:] if best and best[0] >= SAME_PLACE else None


def _phrase(row: Row, negator: int) -> str:
    words = [word.text for word in row[negator : negator + 3]]
    return (" " if words[0].isascii() else "").join(words)
