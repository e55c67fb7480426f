"""From what someone chose to the source's entries for it. Nothing here changes anything."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from citedrag.text import storable_json
from sources.connectors.protocol import Connector, Entry, Failure, Gone, Item, Known, SourceError
from sources.imports import problems, records
from sources.models import ImportItem, ImportJob, Source, SourceItem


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
        return storable_json(chosen)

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
        return Failure(entry.key, error, records.label_of(entry)) if (error := self._unwanted(entry)) else entry


def _content(item: Item) -> tuple[str, ...]:
    return (item.key, *(attachment.fingerprint for attachment in item.attachments))
