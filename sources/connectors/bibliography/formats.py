"""A bibliography's bytes to references, by what it holds: exports are often saved as .txt."""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_noop

from sources.connectors import csl
from sources.connectors.bibliography import bibtex, ris
from sources.connectors.bibliography.reference import Reference
from sources.connectors.protocol import Item, SourceError
from sources.parsing.errors import MESSAGES, ParseError
from sources.parsing.text import decode

_SIGNATURE = re.compile(
    r"^[^\S\n]*+(?:(?P<json>\[\s*+[{\]]|\{\s*+\")|(?P<ris>TY *[-–—])|(?P<bibtex>@ *[a-z][\w-]*+\s{0,9}[{(]))",
    re.MULTILINE | re.IGNORECASE,
)
_JSON_START = re.compile(r"[\[{](?=\s*+[{\"])")


def references(content: bytes) -> list[Reference]:
    try:
        text = re.sub(r"\r+\n?", "\n", decode(content)).replace("\ufeff", "")
    except ParseError as error:
        raise SourceError(error.code, MESSAGES[error.code], detail=error.detail) from error
    signature = _SIGNATURE.search(text)
    readers = {"json": _csl_json, "ris": ris.read, "bibtex": bibtex.read}
    if signature and (found := list(readers[str(signature.lastgroup)](text))):
        return found
    raise no_entries()


def no_entries() -> SourceError:
    message = gettext_noop(
        "No BibTeX, RIS or CSL-JSON entries were found. Export the references again in one of these formats."
    )
    return SourceError("not_a_bibliography", message)


def _json_values(text: str) -> Iterator[Any]:
    """There may be several, as when exports are joined, and a code fence or a comment around them."""
    decoder, position = json.JSONDecoder(strict=False), 0
    try:
        while start := _JSON_START.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            yield value
    except (ValueError, RecursionError) as error:
        message = gettext_noop("The file is not valid JSON at line %(line)s. Mend it there, or export it again.")
        raise SourceError("not_a_bibliography", message, line=getattr(error, "lineno", 1)) from error


def _csl_json(text: str) -> Iterator[Reference]:
    records: list[Any] = []
    for value in _json_values(text):
        listed = value.get("items", value.get("references")) if isinstance(value, dict) else value
        records += listed if isinstance(listed, list) else [value]
    if any(isinstance(record, dict) and "itemType" in record for record in records):
        return  # Zotero's own JSON, which would come out with titles and nothing else
    for record in records:
        if not isinstance(record, dict):
            yield Reference(Item(""))
            continue
        item, name, files = csl.to_item(record), record.get("id"), record.get("file")
        if isinstance(name, str) and not item.citation_key and not re.search(r"/|^\d+$", name):
            item.citation_key = name
        yield Reference(item, bibtex.file_paths(files) if isinstance(files, str) else [])
