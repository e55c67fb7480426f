"""The SVG laid over a page's image. Positions are SVG attributes because the CSP forbids inline styles."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from sources import files
from sources.parsing import render
from sources.parsing.types import Box

IMAGE_WIDTH = 1500
UNITS = 1000  # the width of the SVG's coordinate system
MARK_MARGIN = 1.5
LARGEST_TYPE = 40  # or a line set sideways would cover its neighbours


@dataclass(frozen=True)
class Sheet:
    width: int
    height: int
    marks: SafeString
    text: SafeString


def sheet(sha256: str, number: int, boxes: Iterable[Sequence[float]]) -> Sheet:
    height, text = _layout(sha256, number)
    rectangle = '<rect x="{}" y="{}" width="{}" height="{}" rx="2"/>'
    return Sheet(UNITS, height, format_html_join("", rectangle, (_rectangle(box, height) for box in boxes)), text)


def image(sha256: str, number: int) -> bytes:
    return render.page_image(files.local_path(sha256), number, IMAGE_WIDTH)


def _rectangle(box: Sequence[float], height: int) -> list[str]:
    x0, y0, x1, y1 = box[0] * UNITS, box[1] * height, box[2] * UNITS, box[3] * height
    return _short(x0 - MARK_MARGIN, y0 - MARK_MARGIN, x1 - x0 + 2 * MARK_MARGIN, y1 - y0 + 2 * MARK_MARGIN)


def _short(*values: float) -> list[str]:
    return [f"{value:.1f}" for value in values]


@lru_cache(maxsize=64)
def _layout(sha256: str, number: int) -> tuple[int, SafeString]:
    path = files.local_path(sha256)
    width_points, height_points = render.page_size(path, number)
    height = round(UNITS * height_points / width_points)
    lines = render.page_words(path, number)
    return height, format_html_join("", "{}", ((_line(words, height),) for words in lines if words))


def _line(words: list[tuple[str, Box]], height: int) -> SafeString:
    """Invisible, selectable text. Each word is stretched, with the space after it, to where the next one starts."""
    top, bottom = min(box.y0 for _, box in words) * height, max(box.y1 for _, box in words) * height
    ends = [*(box.x0 for _, box in words[1:]), words[-1][1].x1]
    spaces = [" "] * (len(words) - 1) + [""]
    spans = format_html_join(
        "",
        '<tspan x="{}" textLength="{}" lengthAdjust="spacingAndGlyphs">{}</tspan>',
        (
            (*_short(box.x0 * UNITS, (max(end, box.x1) - box.x0) * UNITS), word + space)
            for (word, box), end, space in zip(words, ends, spaces, strict=True)
        ),
    )
    size = min(bottom - top, LARGEST_TYPE)
    return format_html('<text y="{}" font-size="{}">{}</text>', *_short(bottom - size * 0.2, size), spans)
