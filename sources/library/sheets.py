"""The SVG laid over a page's image. Positions are SVG attributes because the CSP forbids inline styles."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from sources import files
from sources.parsing import render
from sources.parsing.sentences import CJK
from sources.parsing.types import Box

IMAGE_WIDTH = 1500
UNITS = 1000  # the width of the SVG's coordinate system
MARK_MARGIN = 1.5
LARGEST_TYPE = 40  # or a line set sideways would cover its neighbours
UNSPACED = re.compile(f"[{CJK}，。、；：？！（）]")

Line = list[tuple[str, Box]]


@dataclass(frozen=True)
class Sheet:
    width: int
    height: int
    marks: SafeString
    text: SafeString


def sheet(sha256: str, number: int, boxes: Iterable[Sequence[float]], indexed_text: str) -> Sheet:
    height, lines = _layout(sha256, number)
    firsts = [line[0][0] for line in lines[1:]]
    ended = (
        (_line(line, line_end(line[-1][0], following, indexed_text), height),)
        for line, following in zip(lines, [*firsts, ""], strict=False)
    )
    text = format_html_join("", "{}", ended)
    rectangle = '<rect x="{}" y="{}" width="{}" height="{}" rx="2"/>'
    return Sheet(UNITS, height, format_html_join("", rectangle, (_rectangle(box, height) for box in boxes)), text)


def image(sha256: str, number: int) -> bytes:
    return render.page_image(files.local_path(sha256), number, IMAGE_WIDTH)


def _rectangle(box: Sequence[float], height: int) -> list[str]:
    x0, y0, x1, y1 = box[0] * UNITS, box[1] * height, box[2] * UNITS, box[3] * height
    return _short(x0 - MARK_MARGIN, y0 - MARK_MARGIN, x1 - x0 + 2 * MARK_MARGIN, y1 - y0 + 2 * MARK_MARGIN)


def _short(*values: float) -> list[str]:
    return [f"{value:.1f}" for value in values]


@lru_cache(maxsize=32)
def _layout(sha256: str, number: int) -> tuple[int, list[Line]]:
    path = files.local_path(sha256)
    width_points, height_points = render.page_size(path, number)
    return round(UNITS * height_points / width_points), [line for line in render.page_words(path, number) if line]


def line_end(last: str, following: str, indexed_text: str) -> str:
    """A line's last word with whatever joins it to the next line, so that copied text reads as the paper does."""
    if len(last) > 1 and last.endswith("-"):
        return last[:-1] if last[:-1] + following in indexed_text else last
    return last if UNSPACED.match(last[-1:]) and UNSPACED.match(following) else f"{last} "


def _line(words: Line, last: str, height: int) -> SafeString:
    """Invisible, selectable text. Each word is stretched, with the space after it, to where the next one starts."""
    boxes = [box for _word, box in words]
    texts = [*(f"{word} " for word, _box in words[:-1]), last]
    ends = [*(box.x0 for box in boxes[1:]), boxes[-1].x1]
    spans = format_html_join(
        "",
        '<tspan x="{}" textLength="{}" lengthAdjust="spacingAndGlyphs">{}</tspan>',
        (
            (*_short(box.x0 * UNITS, (max(end, box.x1) - box.x0) * UNITS), text)
            for text, box, end in zip(texts, boxes, ends, strict=True)
        ),
    )
    top, bottom = min(box.y0 for box in boxes) * height, max(box.y1 for box in boxes) * height
    size = min(bottom - top, LARGEST_TYPE)
    return format_html('<text y="{}" font-size="{}">{}</text>', *_short(bottom - size * 0.2, size), spans)
