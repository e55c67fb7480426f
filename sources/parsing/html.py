"""Web pages, without their menus, scripts and reference lists."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from lxml import etree

from sources.parsing.cleaning import clean
from sources.parsing.errors import ParseError
from sources.parsing.markup import Element, mark_exponents, table_rows, text_of, walk
from sources.parsing.names import doi_in, person, plausible_title, year_in
from sources.parsing.passages import Block, Heading, Paragraph, build_passages, opening_title
from sources.parsing.text import decode
from sources.parsing.types import Metadata, Parsed

_UNSEEN = ("head", "script", "style", "noscript", "template", "svg", "iframe", "object", "annotation", "rt", "rp")
_CHROME = ("nav", "button", "select", "textarea", "dialog")
_CHROME_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "doc-bibliography", "doc-toc"}
_CHROME_CLASS = re.compile(
    r"(?:^|\s)(?:references|ref-?list|bibliography|navbox|navbar|breadcrumbs?|toc|noprint|mw-editsection|catlinks"
    r"|cookie[\w-]*|sr-only|visually-hidden|headerlink)(?:\s|$)",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_BLOCKS = frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "center",
        "dd",
        "details",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figure",
        "footer",
        "form",
        "header",
        "hgroup",
        "hr",
        "li",
        "main",
        "ol",
        "p",
        "section",
        "summary",
        "table",
        "tbody",
        "td",
        "tfoot",
        "th",
        "thead",
        "tr",
        "ul",
    ]
)
# Single-file snapshots carry their pictures and fonts inline.
_EMBEDDED_FILE = re.compile(rb";base64,[A-Za-z0-9+/=]{200,}+")


def read(path: Path) -> Parsed:
    return read_page(path.read_bytes())


def read_page(data: bytes) -> Parsed:
    root = parse_markup(decode(_EMBEDDED_FILE.sub(b"", data)))
    metadata = _metadata(root)
    window_title = plausible_title(text_of(root.find("head/title")))
    asks_password = bool(root.xpath("//input[@type='password']"))
    blocks = blocks_of(_main_part(root))
    if asks_password and sum(len(block.text) for block in blocks) < 1000:
        raise ParseError("web_page")
    heading = opening_title(blocks)
    metadata.title = metadata.title or (heading if heading in window_title else "") or window_title or heading
    # What stands above the article's own title belongs to the site.
    titled = (
        index for index, block in enumerate(blocks) if isinstance(block, Heading) and block.text == metadata.title
    )
    start = next(titled, 0)
    if sum(len(block.text) for block in blocks[:start]) < 1000:
        blocks = blocks[start:]
    return Parsed("html", metadata, build_passages(blocks, metadata.title))


def parse_markup(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(text.replace("\x00", "").encode("utf-8", "ignore") or b" ", parser)
    if root is None:
        raise ParseError("no_text")
    return root


def blocks_of(root: Element) -> list[Block]:
    etree.strip_elements(root, *_UNSEEN, *_CHROME, with_tail=False)
    for element in root.iter("br"):
        element.text = " "
    size = len(text_of(root))
    for element in [element for element in root.iterdescendants() if _is_chrome(element)]:
        # Some pages hide everything until a script has run, or name their whole body after a banner.
        if element.tag not in ("body", "main", "article") and len(text_of(element)) < 0.8 * size:
            element.clear(keep_tail=True)
    mark_exponents(root)
    return list(walk(root, _block))


def _is_chrome(element: Element) -> bool:
    return bool(
        element.get("role") in _CHROME_ROLES
        or element.get("hidden") is not None
        or _HIDDEN.search(element.get("style", ""))
        or _CHROME_CLASS.search(element.get("class", ""))
        or (element.tag in ("header", "footer") and element.getparent().tag == "body" and element.find(".//h1") is None)
    )


def _main_part(root: Element) -> Element:
    """The article, where the page marks one that holds a fair share of its text."""
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    for path in ("//article[not(ancestor::article)]", "//main|//*[@role='main']"):
        parts = root.xpath(path)
        if len(parts) == 1 and len(text_of(parts[0])) > 0.4 * len(text_of(root)):
            return parts[0]
    return root


def _block(element: Element) -> Iterable[Block] | None:
    tag = element.tag
    if re.fullmatch("h[1-6]", tag):
        return [Heading(text_of(element), int(tag[1]))]
    if tag in ("figcaption", "caption"):
        return [Paragraph.of(text_of(element), "caption")]
    if tag == "pre":
        return [Paragraph.of(part) for part in "".join(element.itertext()).split("\n\n")]
    if tag == "table" and not _is_layout(element):
        return [Paragraph.of(text_of(element.find("caption")), "table"), *table_rows(element)]
    if tag in ("ul", "ol") and _is_menu(element):
        return []
    return walk(element, _block) if tag in _BLOCKS else None


def _is_layout(table: Element) -> bool:
    return next(table.iterdescendants("table", "h1", "h2", "h3"), None) is not None or len(table.findall(".//td")) < 2


def _is_menu(items: Element) -> bool:
    links = [text_of(link) for link in items.iter("a")]
    return len(links) > 2 and max(map(len, links)) < 40 and sum(map(len, links)) + 2 * len(links) >= len(text_of(items))


def _metadata(root: Element) -> Metadata:
    """From the tags that publishers write for Google Scholar, and from Dublin Core."""
    tags = defaultdict(list)
    for meta in root.iter("meta"):
        tags[(meta.get("name") or meta.get("property") or "").lower()].append(clean(meta.get("content", "")))

    def first(*names: str) -> list[str]:
        return next((tags[name] for name in names if any(tags[name])), [""])

    return Metadata(
        title=plausible_title(first("citation_title", "dc.title")[0]),
        creators=[person(name) for name in first("citation_author", "dc.creator", "author") if name],
        year=year_in(first("citation_publication_date", "citation_date", "dc.date", "article:published_time")[0]),
        doi=doi_in(" ".join(first("citation_doi", "prism.doi", "dc.identifier"))),
        arxiv_id=first("citation_arxiv_id")[0][:30],
    )
