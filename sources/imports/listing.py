"""From what someone chose to a queue of items. Nothing here changes the library."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from django.db.models.functions import Now

from citedrag.dispatch.models import Stopped
from citedrag.text import storable
from sources import files, metadata
from sources.connectors.protocol import Attachment, Connector, Entry, Failure, Gone, Item, Known, SourceError
from sources.imports import problems, records
from sources.models import DocumentLink, ImportItem, ImportJob, Source, SourceItem
from sources.parsing import limits

CHUNK = 250
MAX_KEY_BYTES = 1000
UNKNOWN_SIZE = 1 << 20


@dataclass
class Selection:
    """What to import: one of keys, a collection, pasted text, entries that are at hand, or whatever has changed."""

    keys: Sequence[str] | None = None
    collection: str | None = None  # "" is the whole library
    text: str | None = None
    entries: Iterable[Entry] | None = None
    refresh: bool = False
    follow: bool = False  # the collection, for new items
    name: str = ""  # the collection's

    def stored(self) -> dict[str, Any]:
        chosen = {name: value for name, value in vars(self).items() if name != "entries" and value is not None}
        return records.storable_json(chosen)

    @classmethod
    def of(cls, job: ImportJob) -> "Selection":
        return cls(**{name: value for name, value in job.selection.items() if name in cls.__dataclass_fields__})


class Listing:
    """Asks a connector for a selection's entries."""

    def __init__(self, source: Source, connector: Connector, selection: Selection) -> None:
        self.source, self.connector, self.selection = source, connector, selection
        self.cursor = ""
        self.unchanged = 0
        self._known = SourceItem.objects.filter(source=source.pk, library=connector.library)

    def __iter__(self) -> Iterator[Entry]:
        selection = self.selection
        if selection.entries is not None:
            return map(self._vetted, selection.entries)
        if selection.refresh:
            return self._changed()
        if not self.source.cursor and not self._known.exists():
            self.cursor = self.connector.cursor()
        chosen: Iterable[str | Failure] = selection.keys or ()
        if selection.collection is not None:
            chosen = self.connector.keys(selection.collection)
        elif selection.text is not None:
            chosen = self.connector.parse_keys(selection.text)
        return map(self._vetted, self._entries(chosen))

    def _changed(self) -> Iterator[Entry]:
        source = self.source
        rows = self._known.values_list("key", "version", "children", "removed")
        known = {key: Known(version, children, removed) for key, version, children, removed in rows}
        changes = self.connector.changes(source.cursor, known)
        keys = list(known) if source.rescan else [key for key in changes.keys if key in known]
        self.cursor = changes.cursor
        self.unchanged = sum(not known[key].removed for key in known.keys() - set(keys))
        if source.rescan or not changes.quiet:
            new = [key for followed in source.followed for key in self.connector.keys(followed) if key not in known]
            identities = {records.item_identity(source.pk, self.connector.library, key): key for key in new}
            for tombstone in source.workspace.tombstones.filter(identity__in=identities):
                del identities[tombstone.identity]
            keys += identities.values()
        gone, unreadable = [], self._unreadable_files() if keys and not source.rescan else set()
        for entry in self._entries(keys):
            had = known.get(entry.key)
            if isinstance(entry, Gone):
                gone += [entry] if had and not had.removed else []
            elif not had and isinstance(entry, Item) and _content(entry) in unreadable:
                self.unchanged += 1
            elif had or not self._unwanted(entry):
                yield entry
        yield from gone  # last, so that a file that has only moved is still indexed when its new place is seen

    def _unreadable_files(self) -> set[tuple[str, ...]]:
        """They made no paper, and would otherwise be read, and fail, at every refresh."""
        failed = ImportItem.objects.filter(job__source=self.source.pk, status=ImportItem.Status.FAILED, paper=None)
        lasting = failed.filter(errors__contains=[{"code": "ingest_failed", "transient": False}])
        contents = (
            _content(records.from_json(record)) for record in lasting.values_list("record", flat=True) if record
        )
        return {content for content in contents if all(content)}

    def _entries(self, chosen: Iterable[str | Failure]) -> Iterator[Entry]:
        awaited: dict[str, None] = {}
        for each in chosen:
            if isinstance(each, Failure):
                yield each
            else:
                awaited[each] = None
        seen = set()
        for entry in self.connector.items(list(awaited)) if awaited else ():
            if entry.key not in seen:
                seen.add(entry.key)
                yield entry
        yield from (Failure(key, problems.error("item_unavailable")) for key in awaited if key not in seen)

    def _unwanted(self, entry: Entry) -> SourceError | None:
        if not isinstance(entry, Item):
            return None
        if self.source.item_types and entry.item_type and entry.item_type not in self.source.item_types:
            return problems.error("item_type_excluded", type=entry.item_type)
        if entry.is_bare_file and not any(records.is_wanted(self.source, entry, each) for each in entry.attachments):
            return problems.error("attachment_kind_excluded")
        return None

    def _vetted(self, entry: Entry) -> Entry:
        return Failure(entry.key, error, label_of(entry)) if (error := self._unwanted(entry)) else entry


def _content(item: Item) -> tuple[str, ...]:
    return (item.key, *(attachment.fingerprint for attachment in item.attachments))


def chunks(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    remaining = map(_with_storable_key, entries)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk


def _with_storable_key(entry: Entry) -> Entry:
    entry.key = storable(entry.key)
    return Failure(entry.key, problems.error("key_too_long")) if len(entry.key.encode()) > MAX_KEY_BYTES else entry


def to_fetch(source: Source, library: str, chunk: Sequence[Entry]) -> dict[str, list[Attachment]]:
    """For each item, the attachments whose fingerprints do not match what is indexed."""
    links = DocumentLink.objects.filter(
        item__source=source.pk, item__library=library, item__key__in=[entry.key for entry in chunk]
    )
    indexed = set(links.exclude(fingerprint="").values_list("item__key", "attachment_key", "fingerprint"))
    return {
        item.key: [
            each
            for each in item.attachments
            if (item.key, each.key, each.fingerprint) not in indexed and records.is_wanted(source, item, each)
        ]
        for item in chunk
        if isinstance(item, Item)
    }


def label_of(entry: Entry) -> str:
    if isinstance(entry, Gone):
        return ""
    return metadata.line(entry.title or entry.label if isinstance(entry, Item) else entry.label, 500)


def queue(job: ImportJob, entries: Iterable[Entry], still_wanted: Callable[[], bool]) -> None:
    """Adds rows a chunk at a time. `still_wanted` runs in each chunk's transaction, and must lock what it checks."""
    assert job.source
    for chunk in chunks(entries):
        at_hand: dict[str, Path] = {}
        chunk = [_with_stored_files(job.source, entry, at_hand) for entry in chunk]
        fetches = to_fetch(job.source, job.selection.get("library", ""), chunk)
        with files.storing(at_hand):
            if not still_wanted():
                raise Stopped
            ImportItem.objects.bulk_create(_row(job, entry, fetches.get(entry.key, [])) for entry in chunk)


def _with_stored_files(source: Source, entry: Entry, at_hand: dict[str, Path]) -> Entry:
    if not isinstance(entry, Item):
        return entry
    attachments = []
    for attachment in entry.attachments:
        if attachment.path:
            if not records.is_wanted(source, entry, attachment):
                continue
            path = Path(attachment.path)
            attachment = replace(attachment, path="", size=path.stat().st_size)
            if attachment.size <= limits.MAX_FILE_BYTES:  # a larger one is refused by its size, unread
                attachment.stored = attachment.fingerprint = attachment.stored or files.digest(path)
                at_hand[attachment.stored] = path
        attachments.append(attachment)
    return replace(entry, attachments=attachments)


def _row(job: ImportJob, entry: Entry, fetches: Sequence[Attachment]) -> ImportItem:
    row = ImportItem(job=job, key=entry.key, label=label_of(entry))
    if isinstance(entry, Failure):
        row.status, row.finished_at = ImportItem.Status.FAILED, Now()
        row.errors = records.storable_json([entry.error.stored])
    elif isinstance(entry, Item):
        row.record = records.to_json(entry)
        row.held_files = [each.stored for each in entry.attachments if each.stored]
        row.weight = sum(each.size or UNKNOWN_SIZE for each in fetches) + sum(len(note.text) for note in entry.notes)
    return row
