"""Listed items, as the queue keeps them."""

from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

from django.utils.translation import gettext_lazy as _

from citedrag.text import storable_json
from sources import metadata
from sources.connectors.protocol import Attachment, Entry, Gone, Item, Note
from sources.models import Source
from sources.parsing import SUFFIXES

ATTACHED = "attached"  # the library of files that members attach to a paper by hand
NOTES_KEY = ":notes"  # the attachment key of the one document that holds an item's notes

ATTACHMENT_KINDS = {
    "pdf": _("PDF"),
    "web": _("Web pages and snapshots"),
    "epub": _("EPUB"),
    "office": _("Word and PowerPoint"),
    "text": _("Text, Markdown and JATS XML"),
}
_KIND_OF_SUFFIX = {".pdf": "pdf", ".epub": "epub", ".docx": "office", ".pptx": "office"}
_KIND_OF_SUFFIX |= dict.fromkeys((".html", ".htm", ".xhtml", ".zip"), "web")


def to_json(item: Item) -> dict[str, Any]:
    return storable_json({name: value for name, value in asdict(item).items() if value or name == "key"})


def from_json(record: dict[str, Any]) -> Item:
    attachments = [Attachment(**each) for each in record.get("attachments", ())]
    return replace(Item(**record), attachments=attachments, notes=[Note(**each) for each in record.get("notes", ())])


def is_wanted(source: Source, item: Item, attachment: Attachment) -> bool:
    """A paper's data files are passed over; a file that stands alone is tried, and so gets its reason."""
    suffix = PurePath(attachment.filename).suffix.lower()
    if suffix not in SUFFIXES:
        return item.is_bare_file
    return not source.attachment_kinds or _KIND_OF_SUFFIX.get(suffix, "text") in source.attachment_kinds


def item_identity(source_id: object, library: str, key: str) -> str:
    return f"item:{source_id}:{library}:{key}"


def label_of(entry: Entry) -> str:
    if isinstance(entry, Gone):
        return ""
    return metadata.line(entry.title or entry.label if isinstance(entry, Item) else entry.label, 500)


def children(item: Item) -> list[str]:
    return [*(each.key for each in item.attachments), *(each.key for each in item.notes)]
