"""Listed entries become the rows that workers take."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from uuid import UUID

from django.utils import timezone

from citedrag.dispatch.models import Stopped
from citedrag.text import storable, storable_json
from sources import files, metadata
from sources.connectors.protocol import Attachment, Entry, Failure, Item
from sources.imports import problems, records
from sources.models import DocumentLink, ImportItem, ImportJob, Source, SourceItem
from sources.parsing import limits

CHUNK = 250
MAX_KEY_BYTES = 1000
UNKNOWN_SIZE = 1 << 20


@dataclass
class Standing:
    """How an entry compares with what the workspace has of it."""

    paper_id: UUID | None = None
    to_fetch: list[Attachment] = field(default_factory=list)  # their fingerprints do not match what is indexed
    same: bool = False  # in metadata and files
    settled: bool = False  # the same in every respect, so that no worker need see it


def chunks(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    remaining = map(_with_storable_key, entries)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk


def _with_storable_key(entry: Entry) -> Entry:
    entry.key = storable(entry.key)
    return Failure(entry.key, problems.error("key_too_long")) if len(entry.key.encode()) > MAX_KEY_BYTES else entry


def compare(source: Source, library: str, chunk: Sequence[Entry]) -> Iterator[tuple[Entry, Standing]]:
    items = SourceItem.objects.filter(source=source.pk, library=library, key__in=[entry.key for entry in chunk])
    known = {item.key: item for item in items}
    indexed: dict[int, dict[str, str]] = defaultdict(dict)
    links = DocumentLink.objects.filter(item__in=[item.pk for item in known.values()])
    for item_id, key, fingerprint, scans in links.values_list(
        "item", "attachment_key", "fingerprint", "document__ocr_pages"
    ):
        indexed[item_id][key] = "" if scans else fingerprint
    for entry in chunk:
        had = known.get(entry.key)
        standing = Standing(had.paper_id if had else None)
        if isinstance(entry, Item):
            linked = indexed[had.pk] if had else {}
            wanted = [each for each in entry.attachments if records.is_wanted(source, entry, each)]
            standing.to_fetch = [each for each in wanted if each.fingerprint != (linked.get(each.key) or None)]
            if had and not (had.removed or standing.to_fetch):
                listed = records.children(entry)
                standing.same = had.metadata == metadata.clean(vars(entry)) and had.children == listed
                quiet = not (entry.notes or entry.errors or had.errors or records.NOTES_KEY in linked)
                standing.settled = standing.same and quiet and had.version == entry.version
        yield entry, standing


def queue(job: ImportJob, entries: Iterable[Entry], still_wanted: Callable[[], bool]) -> None:
    """Adds rows a chunk at a time. `still_wanted` runs in each chunk's transaction, and must lock the workspace."""
    assert job.source
    for chunk in chunks(entries):
        at_hand: dict[str, Path] = {}
        chunk = [_with_stored_files(job.source, entry, at_hand) for entry in chunk]
        with files.storing(at_hand):
            if not still_wanted():
                raise Stopped
            compared = compare(job.source, job.selection.get("library", ""), chunk)
            ImportItem.objects.bulk_create(_row(job, entry, standing) for entry, standing in compared)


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


def _row(job: ImportJob, entry: Entry, standing: Standing) -> ImportItem:
    row = ImportItem(job=job, key=entry.key, label=records.label_of(entry))
    if isinstance(entry, Failure):
        row.status, row.finished_at = ImportItem.Status.FAILED, timezone.now()
        row.errors = storable_json([entry.error.stored])
    elif standing.settled and not job.workspace.enrich_metadata:
        row.status, row.finished_at, row.paper_id = ImportItem.Status.SKIPPED, timezone.now(), standing.paper_id
    elif isinstance(entry, Item):
        row.record = records.to_json(entry)
        row.held_files = [each.stored for each in entry.attachments if each.stored]
        row.weight = sum(each.size or UNKNOWN_SIZE for each in standing.to_fetch)
        row.weight += sum(len(note.text) for note in entry.notes)
    return row
