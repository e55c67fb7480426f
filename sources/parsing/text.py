"""Plain text, however it was saved."""

import re
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from sources.parsing import references
from sources.parsing.cleaning import close_up_chinese
from sources.parsing.errors import ParseError, check_text_size
from sources.parsing.passages import ABSTRACT, Block, Heading, Paragraph, build_passages
from sources.parsing.types import Metadata, Parsed

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32", "gb18030", "cp950", "cp1252"]


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise ParseError("not_text")
    return str(match)


def read(path: Path) -> Parsed:
    return parse_text(decode(path.read_bytes()))


def parse_text(text: str) -> Parsed:
    check_text_size(len(text))
    return Parsed("text", Metadata(), build_passages(_blocks(text)))


def _blocks(text: str) -> Iterator[Block]:
    for paragraph in re.split(r"\n\s*\n", "\n".join(text.splitlines())):
        if references.is_heading(paragraph) or ABSTRACT.fullmatch(paragraph):
            yield Heading(paragraph)
        else:
            yield Paragraph.of(close_up_chinese(paragraph.replace("\n", " ")))
