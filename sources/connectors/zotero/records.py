"""Zotero's records as items, notes and file names."""

import html
import mimetypes
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import nh3

from sources.connectors.fields import creator, distinct, doi_of, plain, year_in
from sources.connectors.identifiers import arxiv_id_of
from sources.connectors.protocol import Item, Note

Record = dict[str, Any]  # the `data` of a Web API object

KEY = re.compile(r"[A-Z0-9]{8}")
_VENUES = (
    *("publicationTitle", "proceedingsTitle", "bookTitle", "conferenceName", "encyclopediaTitle", "dictionaryTitle"),
    *("websiteTitle", "blogTitle", "reporter", "repository", "university", "institution", "publisher"),
)
_SECONDARY_ROLES = ("editor", "seriesEditor", "translator", "contributor", "bookAuthor", "reviewedAuthor", "recipient")
_BLOCK_END = re.compile(r"</(?:p|div|h[1-6]|li|tr|blockquote|pre)>|<br\s?/?>", re.IGNORECASE)
_SUFFIXES = {"application/pdf": ".pdf", "text/html": ".html", "application/epub+zip": ".epub"}


def from_envelope(envelope: Mapping[str, Any]) -> Record:
    meta, best_file = envelope.get("meta") or {}, (envelope.get("links") or {}).get("attachment") or {}
    return envelope["data"] | {
        "parsedDate": meta.get("parsedDate", ""),
        "numChildren": meta.get("numChildren"),
        "attachmentSize": best_file.get("attachmentSize"),
    }


def to_item(record: Record, collection_names: Mapping[str, str]) -> Item:
    # Older schemas have no DOI or citation key for most types, and people keep them in Extra.
    lines = (line.partition(":") for line in (record.get("extra") or "").splitlines())
    extra = {name.strip().lower(): value.strip() for name, _, value in lines}

    def text(*names: str) -> str:
        return plain(str(next(filter(None, map(record.get, names)), "")))

    item = Item(
        record["key"],
        item_type=record["itemType"],
        tags=distinct(tag["tag"] for tag in record.get("tags", [])),
        collections=sorted(distinct(collection_names.get(key, "") for key in record.get("collections", []))),
    )
    if record["itemType"] == "attachment":  # its title is a file name; the file itself knows better
        item.item_type, item.label = "", filename(record)
        return item
    if record["itemType"] == "note":
        item.title = note_text(record["note"]).partition("\n")[0][:120]
        return item
    people = record.get("creators", [])
    authors = [person for person in people if person.get("creatorType") not in _SECONDARY_ROLES]
    item.creators = [_creator(person) for person in authors + [p for p in people if p not in authors]]
    item.title = text("title", "caseName", "nameOfAct", "subject")
    item.year = year_in(text("parsedDate"), text("date", "dateDecided", "dateEnacted", "issueDate"))
    item.venue = text(*_VENUES)
    item.url = record.get("url") or ""
    item.doi = doi_of(text("DOI") or extra.get("doi", ""), item.url)
    item.arxiv_id = arxiv_id_of(text("archiveID"), item.doi, item.url, f"arxiv:{extra.get('arxiv', '')}")
    item.abstract = text("abstractNote")
    item.citation_key = text("citationKey") or extra.get("citation key", "")
    item.retracted = bool(record.get("retracted"))
    return item


def _creator(person: Mapping[str, str]) -> dict[str, str]:
    role = person["creatorType"] if person.get("creatorType") in _SECONDARY_ROLES else "author"
    return creator(person.get("lastName") or person.get("name") or "", person.get("firstName") or "", role)


def has_file(record: Record) -> bool:
    return record["itemType"] == "attachment" and record["linkMode"] not in ("linked_url", "embedded_image")


def can_be_annotated(record: Record) -> bool:
    return has_file(record) and record.get("contentType") in _SUFFIXES


def stored_name(record: Record) -> str:
    return record.get("filename") or re.split(r"[/\\]|^attachments:", record.get("path") or "")[-1]


def filename(record: Record) -> str:
    """With the suffix that its content type calls for: a download is often named "2104.12255" or "view.php"."""
    name = re.split(r"[/\\]", stored_name(record) or record.get("title") or record["key"])[-1]
    content_type, suffix = record.get("contentType") or "", PurePosixPath(name).suffix.lower()
    if content_type in _SUFFIXES:
        return (
            name
            if mimetypes.types_map.get(suffix) == content_type or suffix == ".epub"
            else name + _SUFFIXES[content_type]
        )
    return name if suffix else name + (mimetypes.guess_extension(content_type) or "")


def note_text(markup: str) -> str:
    text = html.unescape(nh3.clean(_BLOCK_END.sub("\u2029", markup).replace("</td>", " "), tags=set()))
    return "\n\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in text.split("\u2029"))))


def to_notes(records: list[Record]) -> list[Note]:
    """Notes, then highlights in reading order. Drawings and empty notes have nothing to search."""
    notes = []
    for record in sorted(records, key=lambda r: (r.get("annotationSortIndex") or "", r["key"])):
        if record["itemType"] == "note":
            notes.append(Note(record["key"], note_text(record.get("note") or "")))
        elif record["itemType"] == "annotation":
            said = distinct(plain(record.get(name) or "") for name in ("annotationText", "annotationComment"))
            notes.append(Note(record["key"], "\n\n".join(said), page_label=record.get("annotationPageLabel") or ""))
    return [note for note in notes if note.text]
