"""Records from Zotero's tables. Fields and types are joined by name: their ids differ from file to file."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from sources.connectors.zotero.records import Record

_LINK_MODES = dict(enumerate(("imported_file", "imported_url", "linked_file", "linked_url", "embedded_image")))
_WARNING_HIDDEN = 1  # retractedItems.flag: Zotero itself no longer counts the item as retracted
_CHOSEN = "itemID IN (SELECT value FROM json_each(?))"

_ITEMS = f"""
SELECT i.itemID, i.key, i.version, i.dateAdded, t.typeName AS itemType, parent.key AS parentItem,
    d.itemID IS NOT NULL AS deleted, r.itemID IS NOT NULL AND r.flag IS NOT {_WARNING_HIDDEN} AS retracted,
    a.linkMode, a.contentType, a.path, n.note, m.text AS annotationText, m.comment AS annotationComment,
    m.pageLabel AS annotationPageLabel, m.sortIndex AS annotationSortIndex
FROM items i JOIN itemTypes t ON t.itemTypeID = i.itemTypeID
LEFT JOIN deletedItems d ON d.itemID = i.itemID
LEFT JOIN retractedItems r ON r.itemID = i.itemID
LEFT JOIN itemAttachments a ON a.itemID = i.itemID
LEFT JOIN itemNotes n ON n.itemID = i.itemID
LEFT JOIN itemAnnotations m ON m.itemID = i.itemID
LEFT JOIN items parent ON parent.itemID = coalesce(a.parentItemID, n.parentItemID, m.parentItemID)
WHERE i.{_CHOSEN}"""
_VALUES = "itemData JOIN fields USING (fieldID) JOIN itemDataValues USING (valueID)"
_PEOPLE = "itemCreators JOIN creators USING (creatorID) JOIN creatorTypes USING (creatorTypeID)"
_TAGS = "itemTags JOIN tags USING (tagID)"
_MEMBERS = "collectionItems JOIN collections USING (collectionID)"
_TOP = """
SELECT itemID, key FROM items JOIN itemTypes USING (itemTypeID)
WHERE libraryID = ? AND typeName != 'annotation' AND (? OR typeName != 'note')
AND itemID NOT IN (SELECT itemID FROM deletedItems)
AND itemID NOT IN (SELECT itemID FROM itemAttachments WHERE parentItemID IS NOT NULL)
AND itemID NOT IN (SELECT itemID FROM itemNotes WHERE parentItemID IS NOT NULL)"""
_HAS_WORD = f""" AND itemID IN (
    SELECT itemID FROM {_VALUES}
    WHERE CASE WHEN fieldName IN ('title', 'caseName', 'nameOfAct', 'subject', 'date') THEN instr(fold(value), ?) END
    UNION ALL SELECT itemID FROM itemCreators
    WHERE creatorID IN (SELECT creatorID FROM creators WHERE instr(fold(firstName) || ' ' || fold(lastName), ?)))"""


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        connection.row_factory = sqlite3.Row
        connection.text_factory = lambda text: text.decode(errors="replace")
        connection.create_function("fold", 1, lambda value: str(value or "").casefold(), deterministic=True)

    def rows(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        return self.connection.execute(sql, parameters).fetchall()

    def groups(self) -> list[tuple[int, str]]:
        return [tuple(row) for row in self.rows("SELECT groupID, name FROM groups ORDER BY name")]

    def library_id(self, group: int | None) -> int | None:
        """Feeds are libraries too, and are never chosen."""
        sql = "SELECT libraryID FROM libraries l LEFT JOIN groups USING (libraryID) WHERE l.type = ? AND groupID IS ?"
        return next((row[0] for row in self.rows(sql, "user" if group is None else "group", group)), None)

    def collections(self, library: int) -> list[sqlite3.Row]:
        return self.rows(
            """SELECT c.key, c.collectionName, coalesce(parent.key, '') FROM collections c
            LEFT JOIN collections parent ON parent.collectionID = c.parentCollectionID
            WHERE c.libraryID = ? AND c.collectionID NOT IN (SELECT collectionID FROM deletedCollections)""",
            library,
        )

    def tags(self, library: int) -> list[str]:
        sql = f"SELECT DISTINCT name FROM {_TAGS} WHERE itemID IN (SELECT itemID FROM ({_TOP})) ORDER BY fold(name)"
        return [str(row[0]) for row in self.rows(sql, library, False)]

    def top(self, library: int, notes: bool, collection: str = "", tag: str = "", text: str = "") -> dict[int, str]:
        """Ids and keys, last changed first."""
        sql, parameters = _TOP, list[Any]((library, notes))
        if collection:
            sql += f" AND itemID IN (SELECT itemID FROM {_MEMBERS} WHERE key = ?)"
            parameters.append(collection)
        if tag:
            sql += f" AND itemID IN (SELECT itemID FROM {_TAGS} WHERE name = ?)"
            parameters.append(tag)
        for word in text.casefold().split()[:10]:
            sql += _HAS_WORD
            parameters += [word, word]
        return dict(map(tuple, self.rows(sql + " ORDER BY dateModified DESC, itemID DESC", *parameters)))

    def ids(self, library: int, keys: Sequence[str]) -> list[int]:
        sql = "SELECT itemID FROM items WHERE libraryID = ? AND key IN (SELECT value FROM json_each(?))"
        return [row[0] for row in self.rows(sql, library, json.dumps(list(keys)))]

    def child_ids(self, parent: int) -> list[int]:
        tables = ("itemAttachments", "itemNotes", "itemAnnotations")
        sql = " UNION ".join(f"SELECT itemID FROM {table} WHERE parentItemID = ?" for table in tables)
        return [row[0] for row in self.rows(sql, parent, parent, parent)]

    def records(self, ids: Sequence[int]) -> list[Record]:
        def chosen(columns: str, tables: str, order: str = "1") -> Iterator[sqlite3.Row]:
            yield from self.rows(f"SELECT itemID, {columns} FROM {tables} WHERE {_CHOSEN} ORDER BY {order}", listed)

        listed = json.dumps(list(ids))
        records = {row["itemID"]: _record(row) for row in self.rows(_ITEMS, listed)}
        for item, name, value in chosen("fieldName, value", _VALUES):
            records[item].setdefault(name, str(value))
        for item, role, given, family in chosen("creatorType, firstName, lastName", _PEOPLE, "orderIndex"):
            records[item]["creators"].append({"creatorType": role, "firstName": given, "lastName": family})
        for item, name in chosen("name", _TAGS, "name"):
            records[item]["tags"].append({"tag": str(name)})
        for item, key in chosen("key", _MEMBERS):
            records[item]["collections"].append(key)
        return [records[item] for item in ids if item in records]


def _record(row: sqlite3.Row) -> Record:
    record: Record = dict(row)
    record |= {"creators": [], "tags": [], "collections": [], "linkMode": _LINK_MODES.get(row["linkMode"])}
    if (row["path"] or "").startswith("storage:"):
        record["filename"] = row["path"].removeprefix("storage:")
    return record
