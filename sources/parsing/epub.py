"""EPUB books, chapter by chapter in reading order."""

import posixpath
import re
from pathlib import Path
from urllib.parse import unquote

from sources.parsing import html
from sources.parsing.archives import open_archive
from sources.parsing.errors import ParseError
from sources.parsing.markup import Element, parse_xml, text_of
from sources.parsing.names import doi_in, person, plausible_title, year_in
from sources.parsing.passages import Block, build_passages
from sources.parsing.text import decode
from sources.parsing.types import Metadata, Parsed

_SELF_CLOSED = re.compile(r"<(?!br\b)(\w++)([^<>]*)/>")


def read(path: Path) -> Parsed:
    blocks: list[Block] = []
    with open_archive(path) as archive:
        container = parse_xml(archive.read("META-INF/container.xml"))
        location = "".join(container.xpath("(//*[local-name()='rootfile'])[1]/@full-path"))
        package = parse_xml(archive.read(location))
        chapters = _chapters(package, posixpath.dirname(location))
        if "META-INF/encryption.xml" in archive.namelist():  # fonts alone may be encrypted in a free book
            locked = parse_xml(archive.read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
            if {unquote(reference.get("URI", "")) for reference in locked} & set(chapters):
                raise ParseError("drm")
        for chapter in chapters:
            blocks += html.blocks_of(_chapter(archive.read(chapter)))
    metadata = _metadata(package)
    return Parsed("epub", metadata, build_passages(blocks, metadata.title))


def _chapters(package: Element, folder: str) -> list[str]:
    files = {
        item.get("id"): posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))
        for item in package.iterfind(".//{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    spine = (reference.get("idref") for reference in package.iterfind(".//{*}itemref"))
    return list(dict.fromkeys(files[key] for key in spine if key in files))


def _chapter(data: bytes) -> Element:
    """XHTML may close any element in its own tag, as in <title/>, which an HTML parser would take as left open."""
    return html.parse_markup(_SELF_CLOSED.sub(r"<\1\2></\1>", decode(data)))


def _metadata(package: Element) -> Metadata:
    def values(field: str) -> list[str]:
        return [text_of(element) for element in package.iterfind(f".//{{http://purl.org/dc/elements/1.1/}}{field}")]

    return Metadata(
        title=plausible_title(next(iter(values("title")), "")),
        creators=[person(name) for name in values("creator") if name],
        year=year_in(" ".join(values("date"))),
        doi=doi_in(" ".join(values("identifier"))),
    )
