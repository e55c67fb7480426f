"""A Zotero data directory on this server, whether or not Zotero is open."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from django.utils.translation import gettext_lazy, gettext_noop

from sources.connectors.protocol import Attachment, Collection, Query, SourceError
from sources.connectors.zotero import snapshot
from sources.connectors.zotero.base import PERSONAL, Zotero, found_items, library_choices, library_field
from sources.connectors.zotero.database import Database
from sources.connectors.zotero.disk import Disk, DiskForm
from sources.connectors.zotero.records import Record


class DirectoryForm(DiskForm):
    library = library_field()


class ZoteroDirectory(Zotero):
    kind = "zotero_directory"
    label = gettext_lazy("Zotero data directory")
    description = gettext_lazy("Zotero's own folder on this server. It is only read, and Zotero may stay open.")
    form = DirectoryForm
    staff_only = True

    @cached_property
    def _database(self) -> Database:
        return Database(snapshot.connect(Path(self.settings["directory"])))

    @cached_property
    def _library_id(self) -> int:
        group = None if self.library == PERSONAL else int(self.library.removeprefix("groups/"))
        if (found := self._database.library_id(group)) is None:
            message = gettext_noop("The data directory does not have this library. Check the source's settings.")
            raise SourceError("library_not_found", message)
        return found

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Database]:
        try:
            yield self._database
        except (sqlite3.Error, OSError) as error:
            raise snapshot.unreadable(Path(self.settings["directory"])) from error

    def forget(self) -> None:
        snapshot.forget(Path(self.settings["directory"]))

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.connection.close()

    def check(self) -> str:
        return found_items(self.listing(Query(limit=1))[1] or 0)

    def choices(self) -> dict[str, list[tuple[str, str]]]:
        with self._reading() as database:
            return library_choices("users/0", database.groups())

    def collections(self) -> list[Collection]:
        with self._reading() as database:
            return [Collection(*row) for row in database.collections(self._library_id)]

    def tags(self) -> list[str]:
        with self._reading() as database:
            return database.tags(self._library_id)

    def listing(self, query: Query) -> tuple[list[Record], int | None, bool]:
        with self._reading() as database:
            ids = list(database.top(self._library_id, self.include_notes, query.collection, query.tag, query.text))
            end = query.offset + query.limit
            return database.records(ids[query.offset : end]), len(ids), end < len(ids)

    def member_keys(self, collection: str) -> Iterable[str]:
        with self._reading() as database:
            return database.top(self._library_id, self.include_notes, collection).values()

    def records(self, keys: Sequence[str]) -> dict[str, Record]:
        with self._reading() as database:
            return {record["key"]: record for record in database.records(database.ids(self._library_id, keys))}

    def children(self, record: Record) -> list[Record]:
        with self._reading() as database:
            return database.records(ids) if (ids := database.child_ids(record["itemID"])) else []

    def attachment(self, record: Record) -> Attachment:
        return Disk(self.settings).attachment(record)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        Disk(self.settings).fetch(attachment, destination, max_bytes)
