"""PowerPoint slides with their speaker's notes. Each slide is a section."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from sources.parsing.archives import open_archive
from sources.parsing.markup import Element, name, parse_xml
from sources.parsing.names import plausible_title
from sources.parsing.office import main_part, related, related_part, stated_title
from sources.parsing.passages import MAX_HEADING, Block, Heading, Paragraph, build_passages
from sources.parsing.types import Kind, Metadata, Parsed

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "ftr", "hdr", "dt")


def read(path: Path) -> Parsed:
    blocks: list[Block] = []
    titles = []
    with open_archive(path) as archive:
        main = main_part(archive)
        parts = related(archive, main, "slide")
        order = parse_xml(archive.read(main)).xpath("//*[local-name()='sldId']/@*[local-name()='id'][namespace-uri()]")
        for number, key in enumerate(dict.fromkeys(order), 1):
            slide = parse_xml(archive.read(parts[key]))
            headings = [shape for shape in slide.iter("{*}sp") if _placeholder(shape) in _TITLES]
            titles.append(" ".join(_text(paragraph) for shape in headings for paragraph in shape.iter("{*}p")).strip())
            blocks.append(Heading(f"Slide {number}: {titles[-1]}".removesuffix(": ")[:MAX_HEADING]))
            # A slide's title often states its point, so it can be quoted too.
            blocks += _paragraphs(slide, "body")
            notes = related_part(archive, parts[key], "notesSlide")
            blocks += [] if notes is None else _paragraphs(notes, "note")
        title = plausible_title(next(iter(titles), "")) or stated_title(archive)
    has_text = any(isinstance(block, Paragraph) and block.sentences for block in blocks)
    return Parsed("pptx", Metadata(title), build_passages(blocks) if has_text else [])


def _placeholder(shape: Element) -> str:
    placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return "" if placeholder is None else placeholder.get("type", "")


def _paragraphs(slide: Element, kind: Kind) -> Iterator[Paragraph]:
    etree.strip_elements(slide, "{*}Fallback")
    for shape in sorted(slide.iter("{*}sp", "{*}tr"), key=lambda shape: _placeholder(shape) not in _TITLES):
        if name(shape) == "tr":
            yield Paragraph.row(" ".join(map(_text, cell.iter("{*}p"))) for cell in shape.iterfind("{*}tc"))
        elif _placeholder(shape) not in _FURNITURE:
            yield from (Paragraph.of(_text(paragraph), kind) for paragraph in shape.iter("{*}p"))


def _text(paragraph: Element) -> str:
    return "".join(part.text or "" if name(part) == "t" else " " for part in paragraph.iter("{*}t", "{*}br"))
