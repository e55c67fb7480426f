"""Word documents as they read with tracked changes accepted, text boxes and footnotes included."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from sources.parsing.archives import open_archive
from sources.parsing.markup import Element, name, parse_xml, raised
from sources.parsing.names import plausible_title
from sources.parsing.office import main_part, related_part, stated_title
from sources.parsing.passages import MINOR, Block, Heading, Paragraph, build_passages, opening_title
from sources.parsing.sections import is_section_name
from sources.parsing.types import Metadata, Parsed

# Deleted text, the copy of a drawing kept for old programs, and former formatting.
_UNSEEN = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}pPrChange", "{*}rPrChange", "{*}rt")
_CHARACTERS = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_FORMULA_PARTS = {"num": "({})/", "den": "({})", "sup": "^{}", "sub": "_{}", "rad": "√({})", "d": "({})"}
_TITLE = 0


def read(path: Path) -> Parsed:
    with open_archive(path) as archive:
        main = main_part(archive)
        document = parse_xml(archive.read(main))
        styles = _styles(related_part(archive, main, "styles"))
        notes = [related_part(archive, main, kind) for kind in ("footnotes", "endnotes")]
        stated = stated_title(archive)
    blocks = list(_blocks(document, styles))
    titled = (block.text for block in blocks if isinstance(block, Heading) and block.level == _TITLE)
    title = plausible_title(next(titled, "")) or stated or opening_title(blocks)
    blocks.append(Heading(""))
    for part in notes:
        if part is not None:
            blocks += [Paragraph.of(block.text, "note") for block in _blocks(part, styles)]
    return Parsed("docx", Metadata(title), build_passages(blocks, title))


def _value(element: Element, path: str) -> str | None:
    """The `val` of a property, "" if it has none, and None without the property."""
    found = element.find("{*}" + path.replace("/", "/{*}"))
    return None if found is None else next((value for key, value in found.items() if key.endswith("}val")), "")


def _styles(part: Element | None) -> dict[str, str]:
    """Each style's built-in name, which is English in every language of Word, or "heading N" by its outline level."""
    styles, parents = {}, {}
    for style in () if part is None else part.iterfind("{*}style"):
        key = next((value for attribute, value in style.items() if attribute.endswith("}styleId")), "")
        styles[key] = _outline(style) or (_value(style, "name") or "").lower()
        parents[key] = "" if _value(style, "pPr/outlineLvl") else _value(style, "basedOn") or ""
    inherited = {key: styles[parent] for key, parent in parents.items() if styles.get(parent, "").startswith("heading")}
    return styles | {key: style for key, style in inherited.items() if not re.match("heading|title|toc", styles[key])}


def _outline(element: Element) -> str:
    level = _value(element, "pPr/outlineLvl") or ""
    return f"heading {int(level) + 1}" if re.fullmatch("[0-8]", level) else ""


def _blocks(root: Element, styles: dict[str, str]) -> Iterator[Block]:
    etree.strip_elements(root, *_UNSEEN)
    return _children(root, styles)


def _children(parent: Element, styles: dict[str, str]) -> Iterator[Block]:
    for element in parent:
        if name(element) == "p":
            yield from _paragraph(element, styles)
            for box in element.iter("{*}txbxContent"):
                yield from _children(box, styles)
        elif name(element) == "tr" and len(cells := element.findall("{*}tc")) > 1:
            yield Paragraph.row(" ".join(map(_text, cell.iter("{*}p"))) for cell in cells)
        else:
            yield from _children(element, styles)


def _paragraph(element: Element, styles: dict[str, str]) -> Iterator[Block]:
    text = _text(element).strip()
    style = _outline(element) or styles.get(_value(element, "pPr/pStyle") or "", "")
    if not text or style.startswith("toc") or "bibliography" in style:
        return
    if heading := re.fullmatch(r"heading (\d)|title", style):
        yield Heading(text, int(heading[1] or _TITLE))
    elif style == "caption":
        following = element.getnext()
        yield Paragraph.of(text, "table" if following is not None and name(following) == "tbl" else "caption")
    elif is_section_name(text) or (len(text) < 160 and text[-1] not in ".:。：" and _is_bold(element)):
        yield Heading(text, MINOR)  # many authors make headings by hand
    else:
        yield Paragraph.of(text)


def _is_bold(paragraph: Element) -> bool:
    runs = [run for run in paragraph.iter("{*}r") if _text(run).strip()]
    return all(_value(run, "rPr/b") in ("", "1", "true") for run in runs)


def _text(element: Element) -> str:
    text = ""
    for child in element:
        tag = name(child)
        if tag == "t":
            text += child.text or ""
        elif tag in _CHARACTERS:
            text += _CHARACTERS[tag]
        elif tag == "r" and _value(child, "rPr/vertAlign") == "superscript":
            text += raised(_text(child), text)
        elif tag not in ("pPr", "txbxContent") and _value(child, "rPr/vanish") is None and (inner := _text(child)):
            text += _FORMULA_PARTS.get(tag, "{}").format(inner)
    return text
