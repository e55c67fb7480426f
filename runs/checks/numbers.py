"""Does each number of a claim stand in its sources, with its unit, and in the same role?"""

import math
from collections.abc import Iterator, Sequence

from runs.checks import quantities, words
from runs.checks.quantities import Quantity

ROUGH_TOLERANCE = 0.1
_AROUND = 80  # characters, enough for `words.REACH` words


def disagreement(claim: str, sources: Sequence[str], title: str = "") -> tuple[str, str] | None:
    """The reason, and the claim's words."""
    claim = words.tidy(claim)
    texts = [words.tidy(text) for text in (*sources, title)]
    given = [(text, each) for text in texts for each in (*quantities.stated(text), *quantities.implied(text))]
    for claimed in quantities.stated(claim):
        if claimed.is_spelled and claimed.readings <= (2,) and not claimed.unit:  # "one study", "the two groups"
            continue
        agreeing = [pair for pair in given if _agrees(claimed, pair[1])]
        if not agreeing:
            in_other_unit = any(each.readings == claimed.readings and each.unit for _text, each in given)
            return "unit" if in_other_unit and claimed.unit and not claimed.is_negative else "number", claimed.text
        # Misplaced: the words on both sides of it are those of another number, more than they are its own.
        left, right = map(max, zip(*_fits(claim, claimed, agreeing), strict=True))
        if any(before > left and after > right for before, after in _fits(claim, claimed, given)):
            return "number_misplaced", claimed.text
    return None


def in_units_of(sources: Sequence[str], claim: str) -> str:
    """The claim with its conversions undone, for a model that takes 500 mg to contradict 0.5 g."""
    given = [each for source in sources for each in quantities.stated(words.tidy(source)) if each.unit]
    for claimed in reversed(list(quantities.stated(claim))):
        same = next((each for each in given if _agrees(claimed, each)), None)
        if same and claimed.unit not in (None, same.unit):
            claim = claim[: claimed.start] + same.text + claim[claimed.end :]
    return claim


def _agrees(claimed: Quantity, given: Quantity) -> bool:
    # A fall of 3 may be given as -3, but not the other way round.
    if (claimed.is_negative and not given.is_negative) or (claimed.per and given.per and claimed.per != given.per):
        return False
    if claimed.unit and given.unit:
        same_dimension = claimed.unit.dimension == given.unit.dimension
        return same_dimension and _is_close(claimed, given, given.unit.size / claimed.unit.size)
    unit = claimed.unit or given.unit
    may_be_fraction = unit and unit.dimension == "share" and (given if claimed.unit else claimed).readings[0] < 1
    return _is_close(claimed, given, 1) or bool(
        may_be_fraction and _is_close(claimed, given, 100 if claimed.unit else 0.01)
    )


def _is_close(claimed: Quantity, given: Quantity, factor: float) -> bool:
    """Equal, rounded to fewer places, or made round by a claim that says "about"."""
    is_rounded = claimed.last_place > 1.01 * given.last_place * factor or factor != 1
    for value in claimed.readings:
        for other in given.readings:
            tolerance = min(0.5001 * claimed.last_place, value / 10) if is_rounded else 0
            if claimed.is_rough and _figures(value) <= 2 and _figures(value) < _figures(other):
                tolerance = max(tolerance, ROUGH_TOLERANCE * value)
            if math.isclose(value, other * factor, abs_tol=tolerance):
                return True
    return False


def _figures(value: float) -> int:
    return len(f"{value:.9e}".partition("e")[0].replace(".", "").rstrip("0"))


def _fits(claim: str, claimed: Quantity, given: list[tuple[str, Quantity]]) -> Iterator[list[int]]:
    """For each given number, how many words match before it and after it."""
    row, at = _place(claim, claimed)
    for other, there in (_place(text, each) for text, each in given):
        yield [words.matching_words(row, at + step, other, there + step, step) for step in (-1, 1)]


def _place(text: str, quantity: Quantity) -> tuple[words.Row, int]:
    before = words.read(text[max(0, quantity.start - _AROUND) : quantity.start])
    return [*before, *words.read(f"0 {text[quantity.end : quantity.end + _AROUND]}")], len(before)
