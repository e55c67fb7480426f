"""The look of a document's running text, against which headings and notes stand out."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median

from sources.parsing.pdf.geometry import RECOGNISED, Line, Sheet

_BOLD = re.compile(r"(?i:bold|black|heavy|demi|semi|medi(?!c)|hei)|BX|(?<=[a-z\d])[.-]?B[dI]?(?:\+\w+)?$|CMB|TB$")


@dataclass(slots=True, frozen=True)
class Style:
    size: float
    font: str
    leading: float  # from baseline to baseline, in ems
    rough: bool  # sizes and fonts were guessed by OCR, ours or the scanner's

    def is_bold(self, line: Line) -> bool:
        return line.uniform and line.font != self.font and _names_bold(line.font)

    def is_large(self, line: Line) -> bool:
        return line.size > self.size * 1.08

    def is_small(self, line: Line) -> bool:
        return line.size < self.size * 0.95

    def same_size(self, one: Line, other: Line) -> bool:
        return abs(one.size - other.size) <= one.size * (0.15 if self.rough else 0.045)


@lru_cache(maxsize=256)
def _names_bold(font: str) -> bool:
    return _BOLD.search(font) is not None


def measure_style(sheets: list[Sheet]) -> Style:
    """Also evens out the sizes that OCR guessed for the running text."""
    lines = [line for sheet in sheets for line in sheet.lines]
    sample = [line for line in lines if not line.gaps and line.x1 - line.x0 > 12 * line.size] or lines
    if not sample:
        return Style(10, "", 1.2, False)
    sizes: Counter[float] = Counter()
    for line in sample:
        sizes[line.size] += len(line.text)
    commonest = max(sizes.values())
    recognised = sum(line.font == RECOGNISED for line in sample) > len(sample) / 2
    rough = recognised or (commonest < 0.3 * sizes.total() and len(sizes) > 6)
    # References and methods in small print can outweigh the text of a short paper.
    size = max(size for size, count in sizes.items() if count >= commonest * 0.6)
    if rough:
        size = median(line.size for line in sample)
    for line in lines:
        if (rough or line.font in ("", RECOGNISED)) and abs(line.size - size) < size * 0.14:
            line.size = size
    body = [line for line in sample if line.size == size] or sample
    steps = sorted(
        step for a, b in pairwise(body) if 0.9 < (step := (b.baseline - a.baseline) / size) < 2.7 and a.overlaps(b)
    )
    font = Counter(line.font for line in body).most_common(1)[0][0]
    return Style(size, font, steps[len(steps) // 3] if steps else 1.25, rough)
