"""Does a claim deny what its source says, or point the other way?"""

from collections.abc import Iterator
from functools import lru_cache

from runs.checks import lexicon
from runs.checks.words import Row, matching_words, resemblance, shared_run, stem

# Below this resemblance, two words are not taken to speak of the same thing.
SAME_PLACE = 1.0
# From this resemblance, or this many words in unbroken order, a claim follows its source's wording.
SAME_WORDING = 3

_HELPERS = frozenset(["do", "does", "did", "to", "a", "an", "any", "of"])
_SIDES: dict[str, set[tuple[int, int]]] = {}
for _scale, _ends in enumerate(lexicon.OPPOSITES):
    for _side, _listed in enumerate(_ends):
        for _each in _listed:
            _SIDES.setdefault(stem(_each), set()).add((_scale, _side))


def changed_direction(claim: Row, sources: list[Row], least: float) -> str | None:
    """The claim's word whose place in a source, by at least this resemblance, is taken by its opposite."""
    for at, word in enumerate(claim):
        for source in sources:
            for there, other in enumerate(source):
                # "Not higher" does not contradict "lower".
                if _relation(word.lower, other.lower) < 0 and _is_denied(claim, at) == _is_denied(source, there):
                    fit = resemblance(claim, at, source, there)
                    # Either word may have a better partner that points its own way.
                    if fit >= least and fit > max(_agreement(claim, at, sources), _agreement(source, there, [claim])):
                        return word.text
    return None


def _agreement(row: Row, at: int, others: list[Row]) -> float:
    return max((fit for fit, _other, _there in _partners(row, at, others)), default=0)


def _partners(row: Row, at: int, others: list[Row]) -> Iterator[tuple[float, Row, int]]:
    """The words that are the same as this one or point the same way, each with its resemblance."""
    for other in others:
        for there, word in enumerate(other):
            if _relation(row[at].lower, word.lower) > 0:
                yield resemblance(row, at, other, there), other, there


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


def _negators(row: Row) -> list[int]:
    return [at for at, word in enumerate(row) if word.lower in lexicon.NEGATORS and word.text != "NO"]  # nitric oxide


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


def edited_negation(claim: Row, sources: list[Row]) -> str | None:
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
    lefts = [at - 1] + [at - 2] * (at > 0 and row[at - 1].lower in _HELPERS)  # "did not"
    rights = [at + 1] + [at + 2] * (at + 1 < len(row) and row[at + 1].lower in _HELPERS)  # "failed to"
    best = 0
    for gap in range(len(other) + 1):
        # A small word may stand where the negator did: "with" for "without", "a" for "no".
        for end in [gap] + [gap + 1] * (gap < len(other) and not other[gap].key):
            trailing = max(matching_words(row, right, other, end, 1) for right in rights)
            if not (trailing or at + 1 == len(row)) or _has_negator(other[max(0, gap - 2) : end]):
                continue
            leading = max(matching_words(row, left, other, gap - 1, -1) for left in lefts)
            if leading or at == gap == 0:
                best = max(best, leading + trailing)
    return best


def _has_negator(row: Row) -> bool:
    return any(word.lower in lexicon.NEGATORS for word in row)


def unmatched_negation(claim: Row, sources: list[Row]) -> str | None:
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
    if any(word.lower in lexicon.NOT_NEGATING for word in row[negator + 1 : negator + 2]):  # "not only"
        return None
    following = range(negator + 1, min(len(row), negator + 5))
    return next((at for at in following if row[at].key and not row[at].lower.endswith("ly")), None)


def _closest(claim: Row, at: int | None, sources: list[Row]) -> tuple[Row, int] | None:
    if at is None or not claim[at].key:
        return None
    best = max(_partners(claim, at, sources), key=lambda partner: partner[0], default=None)
    return best[1:] if best and best[0] >= SAME_PLACE else None


def _phrase(row: Row, negator: int) -> str:
    words = [word.text for word in row[negator : negator + 3]]
    return (" " if words[0].isascii() else "").join(words)
