"""A Word document, with author-date citations and a list of references."""

import io
from collections.abc import Iterable
from typing import Any

import docx
from django.utils.translation import gettext as _
from docx.enum.text import WD_COLOR_INDEX

from runs.exports import references
from runs.exports.bibliography import Bibliography, cautions, locator
from runs.exports.outline import Block, Inline, Text
from runs.exports.xml import xml_safe
from runs.models import Citation

DEEPEST_LIST_STYLE = 3


def write(title: str, blocks: Iterable[Block], bibliography: Bibliography) -> bytes:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.add_heading(xml_safe(title), 0)
    for block in blocks:
        if block.kind == "table":
            _table(document, block, bibliography)
        else:
            paragraph = document.add_paragraph(f"{block.bullet} " if block.bullet[:1].isdigit() else "", _style(block))
            _fill(paragraph, block.inlines, bibliography)
    if bibliography.items:
        document.add_heading(_("References"), 1)
        for entry in sorted(map(_entry, bibliography.items), key=str.casefold):
            document.add_paragraph(xml_safe(entry))
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _style(block: Block) -> str | None:
    if block.kind == "heading":
        return f"Heading {block.level}"
    if block.kind == "code":
        return "macro"
    if block.level:
        # Numbers are typed, because Word's own would run on from one list to the next.
        name = "List Bullet" if block.bullet == "-" else "List" if block.bullet else "List Continue"
        return name if block.level == 1 else f"{name} {min(block.level, DEEPEST_LIST_STYLE)}"
    return "Quote" if block.quoted else None


def _table(document: Any, block: Block, bibliography: Bibliography) -> None:
    table = document.add_table(0, len(block.rows[0]), "Light List Accent 1")
    for row in block.rows:
        for cell, inlines in zip(table.add_row().cells, row, strict=True):
            _fill(cell.paragraphs[0], inlines, bibliography)


def _fill(paragraph: Any, inlines: list[Inline], bibliography: Bibliography) -> None:
    for inline in inlines:
        if not isinstance(inline, Text):
            inline = Text(f"({'; '.join(dict.fromkeys(_cite(each, bibliography) for each in inline))})")
        run = paragraph.add_run(xml_safe(f"[{inline.text}]" if "mark" in inline.style else inline.text))
        if inline.style:
            run.bold, run.italic, run.font.strike = (name in inline.style or None for name in ("strong", "em", "s"))
            run.font.name = "Consolas" if inline.style & {"code", "maths"} else None
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW if "mark" in inline.style else None


def _cite(citation: Citation, bibliography: Bibliography) -> str:
    item = bibliography.item(citation)
    names = [references.surname(name) for name in item.get("author", [])]
    who = f"{names[0]} et al." if len(names) > 2 else " & ".join(names) or f"“{citation.title[:60]}”"
    return ", ".join(
        filter(None, [f"{who} {references.year_of(item)}".strip(), locator(citation), *cautions(citation)])
    )


def _entry(item: references.Item) -> str:
    authors = "; ".join(map(references.full_name, item.get("author", [])))
    link = f"https://doi.org/{item['DOI']}" if "DOI" in item else item.get("URL")
    parts = [authors, references.year_of(item), item.get("title"), item.get("container-title"), item.get("note"), link]
    return ". ".join(part.rstrip(".") for part in parts if part)
