"""Numbers with their units, read so that 1,200 is 1200, "nine" is 9 and 0.5 g is 500 mg."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from runs.checks.words import tidy
from sources.parsing.sentences import CJK

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SPELLED = {word: value for value, word in enumerate(_SMALL)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_CHINESE_POWERS = {"十": 10, "百": 100, "千": 1000}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "K": 1e3, "million": 1e6, "M": 1e6, "billion": 1e9, "B": 1e9}
_SCALES |= {"trillion": 1e12, "千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8}
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
# Words that give a number when a source has them, but that a claim may use loosely.
_IMPLIED = {"half": 50, "halved": 50, "quarter": 25, "third": 3, "twice": 2, "double": 2, "doubled": 2, "both": 2}
_IMPLIED |= {"pair": 2, "single": 1, "first": 1, "second": 2, "tripled": 3, "dozen": 12, "decade": 10, "一半": 50}
_IMPLIED |= {month: number for number, month in enumerate(_MONTHS, 1)}
_IMPLIED_WORD = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(_IMPLIED)})(?![a-z])")

_UNIT_TABLE = {
    "share": {"%|percent|per cent": 1, "‰": 0.1},
    "points": {"percentage point|pp|个百分点": 1},
    "times": {"fold|times|倍": 1},
    "mass": {
        "kg|kilogram|千克|公斤": 1e3,
        "g|gram|克": 1,
        "mg|milligram|毫克": 1e-3,
        "μg|ug|mcg|microgram|微克": 1e-6,
        "ng": 1e-9,
        "pg": 1e-12,
        "lb|pound": 453.6,
    },
    "length": {
        "km|kilometer|kilometre|公里|千米": 1e3,
        "m|meter|metre|米": 1,
        "cm|centimeter|centimetre|厘米": 1e-2,
        "mm|millimeter|millimetre|毫米": 1e-3,
        "μm|um|micron|微米": 1e-6,
        "nm|纳米": 1e-9,
        "mile": 1609.3,
    },
    "volume": {"L|l|liter|litre|升": 1, "dL|dl": 0.1, "mL|ml|milliliter|millilitre|毫升": 1e-3, "μL|μl|ul": 1e-6},
    "time": {
        "ms|millisecond|毫秒": 1e-3,
        "s|sec|second|秒": 1,
        "min|minute|分钟": 60,
        "h|hr|hour|小时|个小时": 3600,
        "d|day|天": 86_400,
        "wk|week|周": 604_800,
        "mo|month|个月": 2_629_800,
        "y|yr|year|年|岁": 31_557_600,
    },
    "amount": {"mol": 1, "mmol": 1e-3, "μmol": 1e-6, "nmol": 1e-9},
    "concentration": {"mM": 1e-3, "μM|uM": 1e-6, "nM": 1e-9, "pM": 1e-12},
    "pressure": {"mmHg|mm Hg|毫米汞柱": 133.3, "kPa": 1e3, "Pa": 1, "MPa": 1e6},
    "celsius": {"°C|° C|degrees Celsius|摄氏度": 1},
    "fahrenheit": {"°F|degrees Fahrenheit": 1},
    "frequency": {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
    "data": {"KB|kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12},
    "bases": {"bp": 1, "kb": 1e3, "Mb": 1e6},
    "voltage": {"V": 1, "mV": 1e-3, "kV": 1e3},
    "power": {"W": 1, "mW": 1e-3, "kW": 1e3, "MW": 1e6},
}
_UNITS = {
    name: (dimension, float(size))
    for dimension, units in _UNIT_TABLE.items()
    for names, size in units.items()
    for name in names.split("|")
}
_UNIT = "|".join(re.escape(name) for name in sorted(_UNITS, key=len, reverse=True))
_SPELLED_WORD = "|".join(sorted(_SPELLED, key=len, reverse=True))
_QUANTITY = re.compile(
    r"(?:(?P<minus>(?<![^\s(=\[])[-−])?(?<![A-Za-z\d])(?<![A-Za-z][-‐])"
    r"(?P<digits>\d{1,3}(?:[ ]\d{3})+(?![\d.,]\d)|\d{1,30}(?:[.,·]\d{1,30}){0,8}|(?<![\w.)])\.\d{1,30})(?!\d)"
    rf"|\b(?P<spelled>(?i:(?:{_SPELLED_WORD})(?:(?:[- ]hundred(?: and)?)?[- ](?:{_SPELLED_WORD})){{0,2}}))\b"
    r"|(?P<chinese>[一二两三四五六七八九十][零一二三四五六七八九十百千]{0,8})(?=[万亿个名例项种组年天周次倍位篇家所条只类]))"
    rf"(?: ?(?P<scale>{'|'.join(sorted(_SCALES, key=len, reverse=True))})(?![A-Za-z克米]))?"
    rf"(?:[ -]?(?P<unit>{_UNIT})(?:(?<=[a-z]{{2}})s)?(?:(?<=[{CJK}%])|(?![A-Za-z]))(?:(?:/| per )(?P<per>{_UNIT})(?![A-Za-z]))?)?"
)
_ROUGHLY = re.compile(
    r"(?:about|around|approximately|roughly|nearly|almost|some|over|under|than|[~≈约近]|超过)\W{0,2}\Z", re.I
)
ROUGH_TOLERANCE = 0.1


class Quantity(NamedTuple):
    text: str
    start: int
    end: int
    readings: tuple[float, ...]  # "1,234" is two numbers until the language is known
    precision: float = 0  # half of its last decimal place
    unit: str = ""
    per: str = ""
    is_negative: bool = False
    is_rough: bool = False
    is_spelled: bool = False


def quantities(text: str) -> list[Quantity]:
    """Offsets are into `tidy(text)`."""
    return [_quantity(match) for match in _QUANTITY.finditer(tidy(text))]


def loose_numbers(text: str) -> Iterator[Quantity]:
    """What else a source offers: numbers inside names and lists, and words such as "half"."""
    for match in re.finditer(r"\d{1,30}", text):
        if not re.search(r"(?<![\d,])\d*\.\Z", text[max(0, match.start() - 1) : match.start()]):
            before = text[max(0, match.start() - 2) : match.start()]
            if re.search(r"[A-Za-z][-‐]?\Z", before):
                yield Quantity(match[0], *match.span(), (float(match[0]),))
    for match in _IMPLIED_WORD.finditer(text):
        yield Quantity(match[0], *match.span(), (float(_IMPLIED[match[0]]),))


def same_number(claimed: Quantity, given: Quantity) -> bool:
    """Apart from the unit."""
    return _close(claimed, given, 1) and (given.is_negative or not claimed.is_negative)


def agrees(claimed: Quantity, given: Quantity) -> bool:
    if claimed.per and given.per and _UNITS[claimed.per] != _UNITS[given.per]:
        return False
    if claimed.unit and given.unit:
        (dimension, size), (given_dimension, given_size) = _UNITS[claimed.unit], _UNITS[given.unit]
        same_sign = given.is_negative or not claimed.is_negative
        return dimension == given_dimension and same_sign and _close(claimed, given, given_size / size)
    units = [_UNITS.get(each.unit, ("",))[0] for each in (claimed, given)]
    as_fraction = {("share", ""): 100, ("", "share"): 0.01}.get((units[0], units[1]))
    is_fraction = as_fraction and min(claimed.readings + given.readings) < 1 and _close(claimed, given, as_fraction)
    return same_number(claimed, given) or bool(is_fraction)


def _close(claimed: Quantity, given: Quantity, factor: float) -> bool:
    """Equal, rounded to fewer places, or near enough for a claim that says "about"."""
    rounding = claimed.precision * 1.0001 if claimed.precision > given.precision * factor else 0
    return any(
        math.isclose(
            value,
            other * factor,
            rel_tol=ROUGH_TOLERANCE if claimed.is_rough and _is_round(value) else 1e-9,
            abs_tol=min(rounding, abs(value) / 10),
        )
        and not (
            claimed.is_rough
            and value != other * factor
            and _is_round(other * factor)
            and abs(value - other * factor) > rounding
        )
        for value in claimed.readings
        for other in given.readings
    )


def _is_round(value: float) -> bool:
    digits = f"{value:.6e}".split("e")[0].replace(".", "").rstrip("0")
    return len(digits) <= 1 or (len(digits) == 2 and (value >= 100 or digits[1] == "5"))


def _quantity(match: re.Match[str]) -> Quantity:
    precision = 0.0
    if match["digits"]:
        readings = _readings(match["digits"])
        precision = 0.5 * 10.0 ** -len(match["digits"].replace("·", ".").partition(".")[2])
    else:
        readings = [_spelled(match["spelled"]) if match["spelled"] else _chinese(match["chinese"])]
    scale = _SCALES.get(match["scale"], 1)
    if len(match["scale"] or "") == 1 and match["scale"].isascii():  # "300 K" may be kelvin, and "2 M" molar
        readings += [reading / scale for reading in readings]
    return Quantity(
        text=match[0],
        start=match.start(),
        end=match.end(),
        readings=tuple(reading * scale for reading in readings),
        precision=precision * (scale if len(readings) == 1 else 1),
        unit=match["unit"] or "",
        per=match["per"] or "",
        is_negative=bool(match["minus"]),
        is_rough=bool(_ROUGHLY.search(match.string, max(0, match.start() - 20), match.start())),
        is_spelled=not match["digits"],
    )


def _readings(digits: str) -> list[float]:
    digits = digits.replace("·", ".").replace(" ", "")
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", digits):
        return [float(digits.replace(",", ""))]
    if re.fullmatch(r"\d*[.,]?\d+", digits):
        return [float(digits.replace(",", "."))]
    return [float("0." + "".join(filter(str.isdigit, digits)))]  # a version or a section, such as 3.2.1


def _spelled(words: str) -> float:
    total = 0
    for word in re.split("[- ]", words.casefold()):
        total = total * 100 if word == "hundred" else total + _SPELLED.get(word, 0)
    return total


def _chinese(characters: str) -> float:
    total = digit = 0
    for character in characters:
        if character in _CHINESE_POWERS:
            total, digit = total + (digit or 1) * _CHINESE_POWERS[character], 0
        else:
            digit = _CHINESE_DIGITS[character]
    return total + digit
