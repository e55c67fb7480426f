"""Units by name, each with its dimension and its size, so that 0.5 g and 500 mg can be told to agree."""

from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: float


_BY_DIMENSION: dict[str, dict[str, float]] = {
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
        "μm|micron|微米": 1e-6,
        "nm|纳米": 1e-9,
        "mile|英里": 1609.3,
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
        "yr|year|年|岁": 31_557_600,
    },
    "amount": {"mol": 1, "mmol": 1e-3, "μmol": 1e-6, "nmol": 1e-9},
    "concentration": {"mM": 1e-3, "μM|uM": 1e-6, "nM": 1e-9, "pM": 1e-12},
    "pressure": {"mmHg|mm Hg|毫米汞柱": 133.3, "Pa": 1, "kPa": 1e3, "MPa": 1e6},
    "celsius": {"°C|° C|degrees Celsius|摄氏度": 1},
    "fahrenheit": {"°F|° F|degrees Fahrenheit": 1},
    "frequency": {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
    "data": {"KB|kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12},
    "bases": {"bp": 1, "kb": 1e3, "Mb": 1e6},
    "voltage": {"V": 1, "mV": 1e-3, "kV": 1e3},
    "power": {"W": 1, "mW": 1e-3, "kW": 1e3, "MW": 1e6},
}

UNITS = {
    name: Unit(dimension, size)
    for dimension, sizes in _BY_DIMENSION.items()
    for spellings, size in sizes.items()
    for name in spellings.split("|")
}
