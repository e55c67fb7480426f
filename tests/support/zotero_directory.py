"""A copy of a real zotero.sqlite that a test edits as Zotero would."""

import shutil
import sqlite3

from tests.support import CORPUS

REAL_DATABASE = CORPUS / "sources/zotero-sqlite/better-bibtex/zotero.sqlite"
REAL_DIRECTORY = CORPUS / "sources/copyleft/zotero-datadir"
PERSONAL, GROUP = 1, 2
GROUP_NUMBER = 4355231


class DataDirectory:
    def __init__(self, path):
        self.path = path
        (path / "storage").mkdir(parents=True)
        shutil.copyfile(REAL_DATABASE, path / "zotero.sqlite")
        self.database = sqlite3.connect(path / "zotero.sqlite", isolation_level=None)
        self.database.execute("PRAGMA synchronous=OFF")
        self._made = 0

    def hold_open(self):
        """As Zotero 10 does: locked, with changes waiting in the write-ahead log."""
        self.database.executescript(
            "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0; BEGIN EXCLUSIVE; END"
        )

    def insert(self, table, **values):
        marks = ", ".join("?" * len(values))
        sql = f"INSERT OR REPLACE INTO {table} ({', '.join(values)}) VALUES ({marks})"
        return self.database.execute(sql, list(values.values())).lastrowid

    def find(self, table, column, value):
        row = self.database.execute(f"SELECT rowid FROM {table} WHERE {column} = ?", [value]).fetchone()
        return row and row[0]

    def id(self, key):
        return key and self.find("items", "key", key)

    def _key(self):
        self._made += 1
        return f"T{self._made:07}"

    def _new(self, item_type, library=PERSONAL):
        key, type_id = self._key(), self.find("itemTypes", "typeName", item_type)
        self.insert("items", itemTypeID=type_id, libraryID=library, key=key)
        return key

    def add_collection(self, name, parent=None):
        key, above = self._key(), parent and self.find("collections", "key", parent)
        self.insert("collections", collectionName=name, parentCollectionID=above, libraryID=PERSONAL, key=key)
        return key

    def add_item(self, title, collections=(), tags=(), library=PERSONAL):
        self.edit(key := self._new("journalArticle", library), title=title)
        for collection in collections:
            self.insert(
                "collectionItems", collectionID=self.find("collections", "key", collection), itemID=self.id(key)
            )
        for tag in tags:
            tag_id = self.find("tags", "name", tag) or self.insert("tags", name=tag)
            self.insert("itemTags", itemID=self.id(key), tagID=tag_id, type=0)
        return key

    def edit(self, key, **fields):
        for name, value in fields.items():
            value_id = self.find("itemDataValues", "value", value) or self.insert("itemDataValues", value=value)
            self.insert(
                "itemData", itemID=self.id(key), fieldID=self.find("fields", "fieldName", name), valueID=value_id
            )

    def attach(self, parent, filename, content, linkMode="imported_file", path=None):
        key, mode = self._new("attachment"), {"imported_file": 0, "linked_file": 2}[linkMode]
        place = {"parentItemID": self.id(parent), "path": path or f"storage:{filename}"}
        self.insert("itemAttachments", itemID=self.id(key), linkMode=mode, contentType="application/pdf", **place)
        if content:
            (self.path / "storage" / key).mkdir()
            (self.path / "storage" / key / filename).write_bytes(content)
        return key

    def file_of(self, key):
        return next((self.path / "storage" / key).iterdir())

    def replace_file(self, key, content):
        self.file_of(key).write_bytes(content)

    def add_note(self, parent, html):
        key = self._new("note")
        self.insert("itemNotes", itemID=self.id(key), parentItemID=self.id(parent), note=html, title="")
        return key

    def highlight(self, attachment, text, comment="", page_label="1"):
        key = self._new("annotation")
        said = {"text": text, "comment": comment, "pageLabel": page_label}
        place = {"parentItemID": self.id(attachment), "sortIndex": key, "position": "{}"}
        self.insert("itemAnnotations", itemID=self.id(key), type=1, isExternal=0, **said, **place)
        return key

    def trash(self, key):
        self.insert("deletedItems", itemID=self.id(key))

    def restore(self, key):
        self.database.execute("DELETE FROM deletedItems WHERE itemID = ?", [self.id(key)])

    def erase(self, key):
        self.database.execute("PRAGMA foreign_keys=ON")
        self.database.execute("DELETE FROM items WHERE key = ?", [key])
