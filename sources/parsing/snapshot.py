"""A web page zipped with its pictures and styles, as Zotero stores a snapshot."""

import base64
import binascii
from pathlib import Path

from sources.parsing import html
from sources.parsing.archives import open_archive
from sources.parsing.errors import ParseError
from sources.parsing.types import Parsed


def read(path: Path) -> Parsed:
    with open_archive(path) as archive:
        names = {member: _name(member.filename) for member in archive.infolist()}
        pages = [member for member, name in names.items() if name.endswith((".html", ".htm", ".xhtml"))]
        # A zip of papers is not a snapshot, even if a page is among them.
        if not pages or any(name.endswith((".pdf", ".docx", ".epub")) for name in names.values()):
            raise ParseError("unsupported_archive")
        # The other pages are the main one's frames and advertisements.
        main = max(pages, key=lambda member: (-names[member].count("/"), member.file_size))
        return html.read_page(archive.read(main))


def _name(stored: str) -> str:
    """Older Zotero versions write names in base64 and mark them so."""
    if stored.endswith("%ZB64"):
        try:
            stored = base64.b64decode(stored.removesuffix("%ZB64")).decode(errors="replace")
        except binascii.Error:
            return ""
    return stored.lower()
