"""Text on a sheet, in points from the top left of the sheet turned so that the text is upright."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from sources.parsing.sentences import CJK
from sources.parsing.types import Box

HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at a line's end
RECOGNISED = "(OCR)"  # stands for the font of text read from a picture
_WORDS = re.compile(rf"[^\W\d_]{{2}}[,.;]? [^\W\d_]{{2}}.* [^\W\d_]{{2}}|[{CJK}]{{5}}")


@dataclass(slots=True, frozen=True)
class Frame:
    """How upright coordinates lie on the displayed page."""

    page: int
    width: float
    height: float
    turns: int = 0  # clockwise quarter turns from upright to displayed
    slope: float = 0.0  # of the lines of a skewed scan

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        if slope := self.slope:
            drop = sorted((slope * x0, slope * x1))
            x0, y0, x1, y1 = x0 - slope * y1, y0 + drop[0], x1 - slope * y1, y1 + drop[1]
        x0, y0, x1, y1 = x0 / self.width, y0 / self.height, x1 / self.width, y1 / self.height
        for _ in range(self.turns):
            x0, y0, x1, y1 = 1 - y1, x0, 1 - y0, x1
        return Box(self.page, _fraction(x0), _fraction(y0), _fraction(x1), _fraction(y1))


def _fraction(value: float) -> float:
    return int(value * 10_000 + 0.5) / 10_000 if 0 < value < 1 else float(value > 0)


@dataclass(slots=True)
class Piece:
    """Words that follow each other closely on one baseline."""

    text: str
    baseline: float
    size: float
    font: str  # of its first word
    last_font: str
    starts: Sequence[int]  # of each word, counted from any origin
    lefts: Sequence[float]
    rights: Sequence[float]

    def edges(self, offset: int) -> tuple[float, float]:
        """The left and right of a character: exact at the ends of a word, estimated inside it."""
        index = bisect_right(self.starts, self.starts[0] + offset) - 1
        start = self.starts[index] - self.starts[0]
        end = self.starts[index + 1] - self.starts[0] if index + 1 < len(self.starts) else len(self.text)
        step = (self.rights[index] - self.lefts[index]) / max(1, len(self.text[start:end].rstrip()))
        left = self.lefts[index] + step * (offset - start)
        return left, left + step


class Line:
    """Pieces side by side: a line of one column, or a row of a table."""

    __slots__ = ("baseline", "font", "frame", "gaps", "offsets", "pieces", "size", "text", "uniform", "x0", "x1")

    def __init__(self, frame: Frame, pieces: list[Piece]) -> None:
        main = first = pieces[0]
        self.frame, self.pieces = frame, pieces
        self.text, self.offsets = first.text, [0]
        self.x0, self.x1 = first.lefts[0], first.rights[-1]
        self.gaps: list[tuple[int, float]] = []  # (index of the piece after it, width in ems) of each wide gap
        for index, piece in enumerate(pieces[1:], 1):
            if len(piece.text) * piece.size**2 > len(main.text) * main.size**2:
                main = piece
            gap = (piece.lefts[0] - self.x1) / max(main.size, piece.size)
            if gap < -0.15 and _is_fraction(pieces[max(0, index - 2) : index + 1]):
                self.text += "/"
            elif not -0.15 <= gap <= 0.12:
                self.text += " "
            if gap > (0.35 if piece.font == RECOGNISED else 0.8):
                self.gaps.append((index, gap))
            self.offsets.append(len(self.text))
            self.text += piece.text
            self.x0, self.x1 = min(self.x0, piece.lefts[0]), max(self.x1, piece.rights[-1])
        self.baseline, self.size, self.font = main.baseline, main.size, main.font
        self.uniform = main.font == main.last_font and pieces[-1].last_font in (main.font, "")

    @property
    def top(self) -> float:
        return self.baseline - 0.86 * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + 0.24 * self.size

    def cells(self) -> list["Line"]:
        return self.split([index for index, _ in self.gaps])

    def split(self, before: list[int]) -> list["Line"]:
        if not before:
            return [self]
        return [Line(self.frame, self.pieces[a:b]) for a, b in zip([0, *before], [*before, None], strict=True)]

    def box(self, start: int, end: int) -> Box:
        """The rectangle around `text[start:end]`."""
        x0 = self.x0 if start <= 0 else self._edges(start)[0]
        x1 = self.x1 if end >= len(self.text) else self._edges(end - 1)[1]
        x0, x1, top, bottom = min(x0, x1), max(x0, x1), self.top, self.bottom
        if len(self.pieces) > 1:
            for offset, piece in zip(self.offsets, self.pieces, strict=True):
                # Fractions and the limits of sums reach beyond the line.
                if start <= offset < end and not piece.font and abs(piece.baseline - self.baseline) > 0.2 * self.size:
                    reach = 0.55 if piece.size < self.size else 0.4
                    top = min(top, piece.baseline - reach * piece.size)
                    bottom = max(bottom, piece.baseline + 0.05 * piece.size)
        return self.frame.box(x0, top, x1, bottom)

    def _edges(self, offset: int) -> tuple[float, float]:
        index = bisect_right(self.offsets, offset) - 1
        return self.pieces[index].edges(offset - self.offsets[index])

    def overlaps(self, other: "Line") -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1


def _is_fraction(pieces: list[Piece]) -> bool:
    """Whether the last two are centred one over the other, clear of what precedes; scripts cling to their letter."""
    *before, upper, lower = pieces
    left, right = upper.lefts[0] - lower.lefts[0], lower.rights[-1] - upper.rights[-1]
    clear = not before or min(upper.lefts[0], lower.lefts[0]) - before[0].rights[-1] > 0.15 * upper.size
    return (
        clear
        and upper.size < 1.2 * lower.size
        and lower.baseline - upper.baseline > 0.7 * lower.size
        and abs(left - right) < 0.2 * lower.size
    )


@dataclass(slots=True)
class Sheet:
    frame: Frame
    lines: list[Line]
    margins: list[str] = field(default_factory=list)  # running heads, footers and stamps: for metadata only


def is_running_text(text: str) -> bool:
    """Whether a line reads like part of a paragraph rather than a label or a cell."""
    return len(text) >= (24 if text.isascii() else 12) and _WORDS.search(text) is not None
