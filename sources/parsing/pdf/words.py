"""A page's words and where they are, for text that can be selected over its image."""

import re
from pathlib import Path

from sources.parsing.cleaning import clean_typeset
from sources.parsing.pdf.files import open_page, open_pdf
from sources.parsing.pdf.geometry import HYPHEN, Line, Sheet
from sources.parsing.pdf.legibility import is_garbled
from sources.parsing.pdf.lines import build_lines
from sources.parsing.pdf.order import reading_order
from sources.parsing.pdf.style import measure_style
from sources.parsing.pdf.textlayer import read_layer
from sources.parsing.types import Box


def page_words(path: Path, number: int) -> list[list[tuple[str, Box]]]:
    with open_pdf(path) as document, open_page(document, number) as page:
        text, directions = read_layer(page, number)
    if is_garbled(text):
        return []
    sheets = [Sheet(frame, build_lines(frame, pieces)) for frame, pieces, _ in directions]
    leading = measure_style(sheets).leading
    lines = [line for sheet in sheets for stack in reading_order(sheet.lines, leading) for line in stack.lines]
    return list(filter(None, map(_words, lines)))


def _words(line: Line) -> list[tuple[str, Box]]:
    words = re.finditer(r"\S+", line.text.replace(HYPHEN, "-"))
    return [(text, line.box(*word.span())) for word in words if (text := clean_typeset(word[0]))]
