"""JATS, the XML of PubMed Central and of most publishers."""

from collections.abc import Iterable, Iterator
from html import unescape
from pathlib import Path

from lxml import etree

from sources.parsing import html
from sources.parsing.cleaning import clean
from sources.parsing.errors import ParseError
from sources.parsing.markup import Element, mark_exponents, name, parse_xml, table_rows, text_of, walk
from sources.parsing.names import doi_in, year_in
from sources.parsing.passages import Block, Heading, Paragraph, build_passages
from sources.parsing.types import Metadata, Parsed

_UNREAD = ("ref-list", "object-id", "sub-article", "alt-text", "graphic", "annotation", "sec-meta")
_FLOATS = ("fig", "fig-group", "table-wrap", "supplementary-material", "boxed-text")
_SECTIONS = ("sec", "app", "ack", "notes", "glossary")
_BLOCKS = ("p", "list", "list-item", "def-item", "disp-quote", "statement", "title", "fn", "preformat", "code")


def read(path: Path) -> Parsed:
    data = path.read_bytes()
    root = parse_xml(data)
    if name(root) == "html":
        return html.read_page(data)
    _simplify(root)
    article = next(root.iter("article"), None)
    if article is None:
        raise ParseError("unsupported_format")
    meta = next(article.iter("article-meta"), article)
    return Parsed("jats", _metadata(meta), build_passages(_blocks(article, meta)))


def _simplify(root: Element) -> None:
    for element in root.iter():
        if element.tag is etree.Entity:
            # Named in a DTD that is never fetched; HTML has the same names.
            element.tail = unescape(element.text) + (element.tail or "")
        else:
            element.tag = name(element)
    etree.strip_elements(root, etree.Entity, *_UNREAD, with_tail=False)
    for formula in list(root.iter("tex-math")):
        source = (formula.text or "").rpartition(r"\begin{document}")[2].replace(r"\end{document}", "")
        formula.text = "" if formula.getparent().find("math") is not None else source
    for element in root.iter("break", "disp-formula", "label", "term"):
        element.text, element.tail = " " + (element.text or ""), " " + (element.tail or "")
    mark_exponents(root)


def _blocks(article: Element, meta: Element) -> Iterator[Block]:
    for abstract in meta.findall("abstract"):
        kind = abstract.get("abstract-type")
        yield Heading(text_of(abstract.find("title")) or "Summary" if kind else "Abstract")
        yield from _contents(abstract, 1)
    for part in article.iterchildren("body", "back", "floats-group"):
        yield Heading("")
        yield from _contents(part, 0)


def _contents(parent: Element, level: int) -> Iterator[Block]:
    for heading in list(parent.iterchildren("title", "label")):
        heading.clear(keep_tail=True)
    return walk(parent, lambda element: _block(element, level))


def _block(element: Element, level: int) -> Iterable[Block] | None:
    if element.tag in _SECTIONS:
        title = " ".join(map(text_of, element.iterchildren("label", "title")))
        title = title or ("Acknowledgements" if element.tag == "ack" else "")
        return [*([Heading(title, level + 1)] if title else []), *_contents(element, level + 1)]
    if element.tag in ("fig", "table-wrap", "supplementary-material"):
        return _float(element)
    if element.tag not in _BLOCKS + _FLOATS:
        return None
    # A float is anchored anywhere in a paragraph, even inside a sentence: it goes after.
    for inner in list(element.iterchildren(*_FLOATS)) if element.tag == "p" else ():
        anchor = etree.Element("anchor")
        anchor.tail, inner.tail = inner.tail, None
        element.replace(inner, anchor)
        element.append(inner)
    return walk(element, lambda child: _block(child, level), "note" if element.tag == "fn" else "body")


def _float(element: Element) -> Iterator[Block]:
    tables = list(element.iter("table"))
    caption = " ".join(map(text_of, element.xpath("label|caption/*|media/caption/*")))
    yield Paragraph.of(caption, "table" if tables else "caption")
    for table in tables:
        yield from table_rows(table)
    for note in element.iterfind("table-wrap-foot//p"):
        yield Paragraph.of(text_of(note), "table")


def _metadata(meta: Element) -> Metadata:
    authors = meta.xpath(".//contrib[@contrib-type='author' or not(@contrib-type)]/*[self::name or self::collab][1]")
    title = [clean(text_of(part)) for part in meta.xpath("title-group/article-title|title-group/subtitle")]
    years = [year_in(text_of(year)) for year in meta.iterfind("pub-date/year")]
    return Metadata(
        title=": ".join(filter(None, title)),
        creators=[
            {
                "family": clean(text_of(author.find("surname")) or author.text or ""),
                "given": clean(text_of(author.find("given-names"))),
            }
            for author in authors
        ],
        year=min(filter(None, years), default=None),
        doi=doi_in(text_of(meta.find("article-id[@pub-id-type='doi']"))),
    )
