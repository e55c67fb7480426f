"""Choose a file's reader by what it holds, then by its name."""

import re
from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from sources.parsing import limits
from sources.parsing.errors import ParseError
from sources.parsing.passages import abstract_of
from sources.parsing.types import Parsed, Progress

# Each value but "pdf" names a module of this package with a `read(path)`, imported when first needed.
SUFFIXES = {
    ".pdf": "pdf",
    ".txt": "text",
    ".text": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".xml": "jats",
    ".nxml": "jats",
    ".docx": "docx",
    ".pptx": "pptx",
    ".epub": "epub",
    ".zip": "snapshot",
}
_ZIPPED = ("docx", "pptx", "epub", "snapshot")
_WEB_PAGE = re.compile(rb"<(?:!doctype\s+html|html|head|body|script|meta)\b", re.IGNORECASE)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # an old Office file, or a new one with a password


def parse(
    path: Path | str,
    filename: str = "",
    ocr: bool = False,
    progress: Progress | None = None,
    skip: Collection[int] = (),
) -> Parsed:
    """Read a file, or raise ParseError. Without `ocr`, pages that need it are only listed; `skip` pages stay unread."""
    path = Path(path)
    reader = _reader(path, SUFFIXES.get(Path(filename or path.name).suffix.lower()))
    try:
        if reader == "pdf":
            from sources.parsing.pdf.document import read

            parsed = read(path, ocr, progress or (lambda *_: None), skip)
        else:
            parsed = import_module(f"{__package__}.{reader}").read(path)
    except RecursionError as error:
        raise ParseError("too_deep") from error
    if not parsed.passages and not parsed.ocr_pages:
        raise ParseError("no_text")
    parsed.metadata.abstract = parsed.metadata.abstract or abstract_of(parsed.passages)
    return parsed


def _reader(path: Path, named: str | None) -> str:
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            head = file.read(64 * 1024)
    except OSError as error:
        raise ParseError("unreadable", error.strerror or type(error).__name__) from error
    if size > limits.MAX_FILE_BYTES:
        raise ParseError("too_large", str(limits.MAX_FILE_BYTES // limits.MB))
    if not size:
        raise ParseError("empty_file")
    if head.startswith(b"%PDF-") or (named == "pdf" and b"%PDF-" in head[:1024]):
        return "pdf"
    if named is None:
        raise ParseError("unsupported_format")
    if head.startswith(b"PK\x03\x04") and named != "pdf":
        return named if named in _ZIPPED else "snapshot"
    if head.startswith(_COMPOUND_FILE):
        locked = "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        raise ParseError("password" if locked else "unsupported_format")
    if named == "pdf" or named in _ZIPPED:
        raise ParseError("web_page" if _WEB_PAGE.search(head[:4096]) else "damaged")
    return named
