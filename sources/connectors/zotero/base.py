"""What the four ways to Zotero share: trash, families of records, collection trees and change detection."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from django import forms
from django.utils.translation import gettext, gettext_lazy, gettext_noop, ngettext

from sources.connectors.fields import batches, digest, distinct
from sources.connectors.protocol import (
    Attachment,
    Changes,
    Collection,
    Connector,
    Entry,
    Failure,
    Gone,
    Item,
    Known,
    Page,
    Query,
    SourceError,
)
from sources.connectors.service import reading_reply
from sources.connectors.zotero.records import KEY, Record, can_be_annotated, has_file, to_item, to_notes

BATCH = 50  # the most keys that the Web API takes in one request
PERSONAL = "personal"
_TOO_MANY_TO_VANISH = 10
_ABOUT_ONE_ITEM = ("service_error", "bad_reply", "library_not_found")


def library_field() -> forms.Field:
    return forms.RegexField(r"\A(?:users|groups)/[0-9]{1,12}\Z", label=gettext_lazy("Library"), required=False)


def library_choices(personal: str | None, groups: Iterable[tuple[int, str]]) -> dict[str, list[tuple[str, str]]]:
    own = [(personal, gettext("My Library"))] if personal else []
    return {"library": own + [(f"groups/{number}", name) for number, name in groups]}


def another_library() -> SourceError:
    message = gettext_noop(
        "This is not the Zotero library that the papers came from, so nothing was changed. "
        "Go back to that library, or add this one as a new source."
    )
    return SourceError("library_changed", message)


def collection_missing() -> SourceError:
    message = gettext_noop("The collection is no longer in Zotero. Choose another, or stop following it.")
    return SourceError("collection_missing", message)


def found_items(count: int) -> str:
    return ngettext("Connected. The library has %(n)s item.", "Connected. The library has %(n)s items.", count) % {
        "n": count
    }


class Zotero(Connector):
    has_notes = True

    def records(self, keys: Sequence[str]) -> dict[str, Record]:
        """Trashed ones too. A key left out is certainly erased."""
        raise NotImplementedError

    def children(self, record: Record) -> list[Record]:
        """All of them: an item's attachments and notes, or an attachment's annotations."""
        raise NotImplementedError

    def listing(self, query: Query) -> tuple[list[Record], int | None, bool]:
        """A page of top-level records, their total if it is known, and whether more follow."""
        raise NotImplementedError

    def member_keys(self, collection: str) -> Iterable[str]:
        """Top-level items directly in a collection, or in the library; standalone notes only if they are wanted."""
        raise NotImplementedError

    def attachment(self, record: Record) -> Attachment:
        raise NotImplementedError

    def expect(self, count: int) -> None:
        """Told how many items are about to be read."""

    @property
    def library(self) -> str:
        chosen = self.settings.get("library") or ""
        return chosen if chosen.startswith("groups/") else PERSONAL

    def browse(self, query: Query) -> Page:
        if query.collection and not KEY.fullmatch(query.collection):
            raise collection_missing()
        with reading_reply("Zotero"):
            records, total, more = self.listing(query)
            return Page([self.glance(record) for record in records if self.is_paper(record)], more, total)

    def glance(self, record: Record) -> Item:
        """As much of an item as a browse page needs."""
        return self._item(record)

    def keys(self, collection: str) -> Iterator[str]:
        tree = [collection]
        if collection:
            if collection not in self.collection_names:
                raise collection_missing()
            for parent in tree:
                tree += [below.key for below in self._collections if below.parent == parent and below.key not in tree]
        with reading_reply("Zotero"):
            return iter(distinct(key for branch in tree for key in self.member_keys(branch)))

    def items(self, keys: Sequence[str]) -> Iterator[Entry]:
        message = gettext_noop("This is not a Zotero item key. One has eight capital letters and digits.")
        yield from (Failure(key, SourceError("not_an_identifier", message)) for key in keys if not KEY.fullmatch(key))
        wanted = dict.fromkeys(filter(KEY.fullmatch, keys))
        with reading_reply("Zotero"):
            self.expect(len(wanted))
            for batch in batches(list(wanted), BATCH):
                records = self.records(batch)
                # A standalone file that was given a parent lives on as that parent.
                filed = (r.get("parentItem") or "" for r in records.values() if has_file(r) and not r.get("deleted"))
                if parents := [key for key in distinct(filed) if key not in wanted]:
                    wanted |= dict.fromkeys(parents)
                    yield from (self._entry(key, record) for key, record in self.records(parents).items())
                yield from (self._entry(key, records.get(key)) for key in batch)

    def changes(self, cursor: str, known: Mapping[str, Known]) -> Changes:
        """Reads every known item: on the desktop, versions do not count local edits or replaced files."""
        changed, recognised = [], False
        with reading_reply("Zotero"):
            self.expect(len(known))
            for batch in batches(list(known), BATCH):
                records = self.records(batch)
                recognised = recognised or bool(records)
                changed += [key for key in batch if self._differs(self._entry(key, records.get(key)), known[key])]
        if not recognised and sum(not had.removed for had in known.values()) >= _TOO_MANY_TO_VANISH:
            raise another_library()  # such as the empty one that Zotero makes when its own is not mounted
        return Changes(changed)

    def version(self, record: Record, item: Item) -> str:
        return f"{record.get('version', 0)}.{digest(repr(item))}"

    @cached_property
    def collection_names(self) -> dict[str, str]:
        return {collection.key: collection.name for collection in self._collections}

    @cached_property
    def _collections(self) -> list[Collection]:
        return self.collections()

    def described(self, record: Record, collection_names: Mapping[str, str]) -> Item:
        item = to_item(record, collection_names)
        item.link = f"zotero://select/{self.library.replace(PERSONAL, 'library')}/items/{item.key}"
        return item

    def is_paper(self, record: Record) -> bool:
        if record.get("deleted") or record.get("parentItem"):
            return False
        return self.include_notes or record["itemType"] != "note"

    def _entry(self, key: str, record: Record | None) -> Entry:
        if record is None or not self.is_paper(record):
            return Gone(key)
        try:
            with reading_reply("Zotero"):
                return self._item(record)
        except SourceError as error:
            if error.code not in _ABOUT_ONE_ITEM:
                raise
            return Failure(key, error, label=str(record.get("title", "")))

    def _item(self, record: Record) -> Item:
        item = self.described(record, self.collection_names if record.get("collections") else {})
        family = [record] if record["itemType"] in ("attachment", "note") else self._live_children(record)
        item.attachments = [self.attachment(member) for member in family if has_file(member)]
        if self.include_notes:
            marks = [mark for member in filter(can_be_annotated, family) for mark in self._live_children(member)]
            item.notes = to_notes(family + marks)
        item.version = self.version(record, item)
        return item

    def _live_children(self, record: Record) -> list[Record]:
        children = [c for c in self.children(record) if c.get("parentItem") == record["key"] and not c.get("deleted")]
        return sorted(children, key=lambda child: (child.get("dateAdded", ""), child["key"]))

    @staticmethod
    def _differs(entry: Entry, had: Known) -> bool:
        if not isinstance(entry, Item):
            return isinstance(entry, Failure) or not had.removed
        return had.removed or entry.version != had.version or not all(a.fingerprint for a in entry.attachments)
