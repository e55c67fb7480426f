"""Reads numbers with their units, so that 1,200 is 1200, "nine" is 9 and 3万 is 30,000."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runs.checks import lexicon
from runs.checks.units import UNITS, Unit
from sources.parsing.sentences import CJK


class Quantity(NamedTuple):
    text: str
    start: int
    end: int
    readings: tuple[float, ...]  # "2 M" is two or two million
    last_place: float = 0  # 0.01 for 3.14
    unit: Unit | None = None
    per: Unit | None = None
    is_negative: bool = False
    is_rough: bool = False
    is_spelled: bool = False


def _any_of(words: Iterable[str]) -> str:
    return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True))


_SPELLED, _UNIT = _any_of(lexicon.NUMBER_WORDS), _any_of(UNITS)
_QUANTITY = re.compile(
    r"(?:(?P<minus>(?<![^\s(=\[])[-−])?(?<![A-Za-z\d])"
    r"(?P<digits>\d{1,3}(?: \d{3}){1,4}(?![.,]\d)|\d{1,30}(?:[.,·]\d{1,30}){0,8}|(?<![\w.)%])\.\d{1,30})(?!\d)"
    rf"|\b(?P<spelled>(?ai:(?:{_SPELLED})(?:[- ]hundred(?: and)?[- ](?:{_SPELLED}))?(?:(?<=ty)[- ](?:{_SPELLED}))?))\b"
    r"|(?P<chinese>[一二两三四五六七八九十][零一二三四五六七八九十百千]{0,8})(?=[万亿个名例项种组年天周次倍位篇家所条只类]))"
    rf"(?: ?(?P<scale>{_any_of(lexicon.SCALES)})(?![A-Za-z克米]))?"
    rf"(?:[ -]?(?P<unit>{_UNIT})(?:(?<=[a-z]{{2}})s)?(?:(?<=[{CJK}%])|(?![A-Za-z]))"
    rf"(?:(?:/| per )(?P<per>{_UNIT})(?![A-Za-z]))?)?"
)
_ROUGHLY = re.compile(r"(?:about|around|approximately|roughly|nearly|almost|over|than|[~≈约近]|超过) ?\Z", re.I)
_IMPLIED = re.compile(
    rf"(?<![A-Za-z])(?:{_any_of(lexicon.IMPLIED_NUMBERS)})(?![A-Za-z])"
    r"|(?<=[A-Za-z])\d{1,9}|(?<![\d.,])\d{1,3}(?= \d{3})|(?<=\d )\d{3}(?![.,]?\d)"
)


def stated(text: str) -> Iterator[Quantity]:
    return map(_quantity, _QUANTITY.finditer(text))


def implied(text: str) -> Iterator[Quantity]:
    """What else a source offers: "half", "March", the 6 of IL6, and the two numbers that 12 345 may be."""
    for match in _IMPLIED.finditer(text):
        yield Quantity(match[0], *match.span(), (float(lexicon.IMPLIED_NUMBERS.get(match[0], match[0])),))


def _quantity(match: re.Match[str]) -> Quantity:
    digits = (match["digits"] or "").replace("·", ".").replace(" ", "")
    if digits:
        readings = _readings(digits)
    else:
        readings = [_spelled(match["spelled"]) if match["spelled"] else _chinese(match["chinese"])]
    scale = lexicon.SCALES.get(match["scale"], 1)
    unscaled = readings if match["scale"] in ("K", "M", "B") else []  # kelvin, molar, or a label
    return Quantity(
        text=match[0],
        start=match.start(),
        end=match.end(),
        readings=(*(reading * scale for reading in readings), *unscaled),
        last_place=scale * 10.0 ** -len(digits.partition(".")[2]) if digits and not unscaled else 0,
        unit=UNITS.get(match["unit"]),
        per=UNITS.get(match["per"]),
        is_negative=bool(match["minus"]),
        is_rough=bool(_ROUGHLY.search(match.string, max(0, match.start() - 20), match.start())),
        is_spelled=not digits,
    )


def _readings(digits: str) -> list[float]:
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", digits):
        return [float(digits.replace(",", ""))]
    if re.fullmatch(r"\d*[.,]?\d+", digits):
        return [float(digits.replace(",", "."))]
    return [float("0." + re.sub(r"\D", "", digits))]  # a version or a list, such as 3.2.1: equal only to itself


def _spelled(words: str) -> float:
    total = 0
    for word in re.split("[- ]", words.lower()):
        total = total * 100 if word == "hundred" else total + lexicon.NUMBER_WORDS.get(word, 0)
    return total


def _chinese(characters: str) -> float:
    total = digit = 0
    for character in characters:
        if power := {"十": 10, "百": 100, "千": 1000}.get(character):
            total, digit = total + (digit or 1) * power, 0
        else:
            digit = "零一二三四五六七八九".index(character.replace("两", "二"))
    return total + digit
