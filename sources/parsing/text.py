"""Plain text, however it was saved."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from sources.parsing.cleaning import close_up_chinese
from sources.parsing.errors import ParseError, check_text_size
from sources.parsing.passages import Block, Heading, Paragraph, build_passages
from sources.parsing.sections import is_section_name
from sources.parsing.types import Metadata, Parsed

# What Windows, Mac and Chinese editors write. Left to choose among all, the detector misreads short files.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp950", "cp1252"]
_WIDEST_WRAP = 140
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*+\n|\n(?=[ \t]*+(?:[-*•]|\d{1,3}[.)]) |\u3000)")


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    check_text_size(len(data) // 4)
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if match is None:
        raise ParseError("not_text")
    text = str(match).removeprefix("\ufeff")
    check_text_size(len(text))
    return text


def read(path: Path) -> Parsed:
    return parse_text(decode(path.read_bytes()))


def parse_text(text: str) -> Parsed:
    check_text_size(len(text))
    return Parsed("text", Metadata(), build_passages(_blocks(text)))


def _blocks(text: str) -> Iterator[Block]:
    for paragraph in _PARAGRAPH_BREAK.split("\n".join(text.splitlines())):
        for part in _unwrapped([line.strip() for line in paragraph.strip().splitlines()]):
            yield Heading(part) if is_section_name(part) else Paragraph.of(close_up_chinese(part))


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """A line break ends a paragraph, unless the line ran to the margin or the next one plainly goes on."""
    width = max(map(len, lines), default=0)
    start = 0
    for end, (line, following) in enumerate(pairwise(lines), 1):
        wrapped = width < _WIDEST_WRAP and len(line) > 0.6 * width and not is_section_name(line)
        if not wrapped and not following[:1].islower():
            yield " ".join(lines[start:end])
            start = end
    yield " ".join(lines[start:])
