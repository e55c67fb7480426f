"""Parse XML safely, and walk any tree of running text and blocks."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from lxml import etree

from sources.parsing.cleaning import RAISED, close_up_chinese
from sources.parsing.errors import ParseError
from sources.parsing.passages import Block, Paragraph
from sources.parsing.types import Kind

Element: TypeAlias = etree._Element


def parse_xml(data: bytes) -> Element:
    """Nothing that the file points to is fetched, and its entities are not expanded."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        unfinished = re.search("Premature end|not finished|Couldn't find end", error.msg)
        raise ParseError("too_deep" if "depth" in error.msg else "truncated" if unfinished else "damaged") from error


def name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def text_of(element: Element | None) -> str:
    return "" if element is None else close_up_chinese(" ".join("".join(element.itertext()).split()))


def raised(text: str, before: str) -> str:
    """A superscript as text: after a digit it must not read as a longer number."""
    return text.translate(RAISED) if before[-1:].isdigit() else text


def mark_exponents(root: Element) -> None:
    for element in root.iter("sup"):
        previous, parent = element.getprevious(), element.getparent()
        before = (parent.text if previous is None else previous.tail) or ""
        for part in element.iter():
            part.text = raised(part.text or "", before)


def walk(element: Element, block: Callable[[Element], Iterable[Block] | None], kind: Kind = "body") -> Iterator[Block]:
    """Text in and between inline elements makes paragraphs; `block` reads any other element, or gives None."""
    pending: list[str] = []

    def flush() -> Paragraph:
        text = close_up_chinese(" ".join("".join(pending).split()))
        pending.clear()
        return Paragraph.of(text, kind)

    def visit(parent: Element) -> Iterator[Block]:
        pending.append(parent.text or "")
        for child in parent:
            blocks = block(child)
            if blocks is None:
                yield from visit(child)
            else:
                yield flush()
                yield from blocks
            pending.append(child.tail or "")

    for found in (*visit(element), flush()):
        if not isinstance(found, Paragraph) or found.sentences:
            yield found


def table_rows(table: Element) -> Iterator[Paragraph]:
    """The rows of an HTML or JATS table."""
    for row in table.iter("tr"):
        if next(row.iterancestors("table"), table) is table:
            for part in row.iter("p", "div", "li", "tr", "td", "th"):
                part.tail = " " + (part.tail or "")
            yield Paragraph.row(text_of(cell) for cell in row)
