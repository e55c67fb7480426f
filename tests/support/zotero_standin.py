"""Zotero's Web API and the desktop's local API, on loopback, over libraries that a test edits.

with ZoteroStandin() as zotero:            # CITEDRAG_ZOTERO_URL=zotero.url; the key is zotero.key
    birds = zotero.personal.add_collection("Birds")
    paper = zotero.personal.add_item("Swifts", collections=[birds])
    file = zotero.personal.attach(paper, "swifts.pdf", content)
"""

import hashlib
import io
import itertools
import re
import zipfile
from urllib.parse import urlencode

from tests.support.loopback import Loopback, Reply, json_reply, text_reply

USER_ID = 475
_KEY_ALPHABET = "23456789ABCDEFGHIJKLMNPQRSTUVWXYZ"


class Library:
    def __init__(self, name, counts_edits=True):
        self.name = name
        self.counts_edits = counts_edits  # a desktop before version 10 leaves local edits unversioned
        self.version = 0
        self.items, self.collections, self.files, self.texts = {}, {}, {}, {}
        self.erased = {"items": {}, "collections": {}}
        self._keys = ("KEYAA" + "".join(end) for end in itertools.product(_KEY_ALPHABET, repeat=3))

    def _next_version(self):
        self.version += self.counts_edits
        return self.version

    def _store(self, table, data):
        key = data.get("key") or next(self._keys)
        table[key] = {**data, "key": key, "version": self._next_version()}
        return key

    def add(self, **data):
        return self._store(self.items, {"tags": [], "relations": {}, **data})

    def add_collection(self, name, parent=False):
        return self._store(self.collections, {"name": name, "parentCollection": parent})

    def edit_collection(self, key, **changes):
        self._store(self.collections, self.collections[key] | changes)

    def add_item(self, title, tags=(), **data):
        creators = [{"creatorType": "author", "firstName": "Ada", "lastName": "Okafor"}]
        usual = {"itemType": "journalArticle", "creators": creators, "date": "2021", "collections": []}
        return self.add(title=title, tags=[{"tag": tag} for tag in tags], **(usual | data))

    def attach(self, parent, filename, content, **data):
        """With no parent the file stands alone. With no content, Zotero's storage does not hold it."""
        content_type = {"pdf": "application/pdf", "html": "text/html"}.get(filename.rpartition(".")[2], "text/plain")
        usual = {"itemType": "attachment", "linkMode": "imported_file", "contentType": content_type, "md5": None}
        place = {"parentItem": parent} if parent else {"collections": []}
        key = self.add(title=filename, filename=filename, **(usual | place | data))
        if content is not None:
            self.replace_file(key, content)
        return key

    def replace_file(self, key, content):
        self.files[key] = content
        self.edit(key, md5=hashlib.md5(content).hexdigest(), mtime=1_700_000_000_000)

    def add_note(self, parent, html):
        return self.add(itemType="note", note=html, **({"parentItem": parent} if parent else {}))

    def highlight(self, attachment, text, comment="", page_label="1"):
        return self.add(
            itemType="annotation",
            parentItem=attachment,
            annotationType="highlight",
            annotationText=text,
            annotationComment=comment,
            annotationPageLabel=page_label,
            annotationSortIndex=f"00000|{len(self.items):06}|00000",
        )

    def edit(self, key, **changes):
        """A child's edit leaves its parent's version alone, as in Zotero."""
        self._store(self.items, self.items[key] | changes)

    def trash(self, key):
        self.edit(key, deleted=1)

    def restore(self, key):
        del self.items[key]["deleted"]
        self.edit(key)

    def erase(self, key):
        for child in [child for child, data in self.items.items() if data.get("parentItem") == key]:
            self.erase(child)
        del self.items[key]
        self.erased["items"][key] = self._next_version()

    def top_of(self, data):
        return self.top_of(self.items[data["parentItem"]]) if data.get("parentItem") else data


class ZoteroStandin(Loopback):
    """With `storage_folder`, the desktop's local API under /api, whose files are written there when asked for."""

    key = "P9NiFoyLeZu2bZNvvuQPDWsd"

    def __init__(self, storage_folder=None):
        super().__init__()
        self.local = storage_folder is not None
        self.storage_folder = storage_folder
        self.enabled = True
        self.access = {"library": True, "files": True, "notes": True}
        self.personal = Library("ada", counts_edits=not self.local)
        self.groups = {}
        self.storage = Loopback()
        self.reply_headers = {}

    def __enter__(self):
        self.storage.__enter__()
        return super().__enter__()

    def __exit__(self, *error):
        self.storage.__exit__(*error)
        super().__exit__(*error)

    def add_group(self, number, name):
        self.groups[number] = Library(name, counts_edits=not self.local)
        return self.groups[number]

    def answer(self, request):
        reply = self._refusal(request) or self._route(request)
        reply.headers |= {"Zotero-API-Version": "3", **self.reply_headers}
        return reply

    def _refusal(self, request):
        if self.local:
            return None if self.enabled else text_reply(403, "Local API is not enabled")
        key = request.headers["Zotero-API-Key"] or (request.headers["Authorization"] or "").removeprefix("Bearer ")
        return None if key == self.key else text_reply(403, "Invalid key" if key else "Forbidden")

    def _route(self, request):
        path = request.path.removeprefix("/api") if self.local else request.path
        if path == "/keys/current" and not self.local:
            access = {"user": self.access, "groups": {"all": {"library": True, "write": False}}}
            return json_reply({"key": self.key, "userID": USER_ID, "username": "ada", "access": access})
        match path.strip("/").split("/"):
            case ["users", number, *rest] if int(number) == (0 if self.local else USER_ID):
                if rest == ["groups"]:
                    groups = [{"id": n, "data": {"id": n, "name": group.name}} for n, group in self.groups.items()]
                    return self._list(request, self.personal, groups)
                return self._library(request, self.personal, rest)
            case ["groups", number, *rest] if int(number) in self.groups:
                return self._library(request, self.groups[int(number)], rest)
        return text_reply(404, "Not found")

    def _library(self, request, library, path):
        items = list(library.items.values())
        match path:
            case ["deleted"] if not self.local:
                if "since" not in request.query:
                    return text_reply(400, "'since' parameter must be provided")
                since = int(request.query["since"])
                erased = {kind: [k for k, v in keys.items() if v > since] for kind, keys in library.erased.items()}
                others = {"searches": [], "tags": [], "settings": []}
                return json_reply(erased | others, {"Last-Modified-Version": library.version})
            case ["collections"]:
                return self._objects(request, library, list(library.collections.values()))
            case ["tags"]:
                tags = sorted({tag["tag"] for data in items for tag in data["tags"]})
                return self._list(request, library, [{"tag": tag, "meta": {"type": 0}} for tag in tags])
            case ["items"] | ["items", "top"]:
                return self._items(request, library, items, top=path[-1] == "top")
            case ["collections", key, "items", "top"] if key in library.collections:
                members = [data for data in items if key in data.get("collections", ())]
                return self._items(request, library, members, top=True)
            case ["items", key] if key in library.items:
                return json_reply(self._envelopes(library, [library.items[key]])[0])
            case ["items", key, "children"] if key in library.items:
                return self._items(request, library, [data for data in items if data.get("parentItem") == key])
            case ["items", key, "fulltext"] if key in library.texts:
                return json_reply(library.texts[key])
            case ["items", key, "file"] if key in library.items:
                return self._file(library, library.items[key])
        return text_reply(404, "Not found")

    def _items(self, request, library, items, top=False):
        query = request.query
        if not self.access["notes"] and library is self.personal:
            items = [data for data in items if data["itemType"] != "note"]
        if keys := query.get("itemKey"):
            if keys.count(",") >= 50:
                return text_reply(400, "Too many keys")
            items = [data for data in items if data["key"] in keys]
        if tag := query.get("tag"):
            negated, wanted = tag.startswith("-"), {"tag": re.sub(r"^-|^\\(?=-)", "", tag)}
            items = [data for data in items if (wanted in data["tags"]) != negated]
        if item_type := query.get("itemType"):
            negated = item_type.startswith("-")
            items = [data for data in items if (data["itemType"] == item_type.lstrip("-")) != negated]
        for word in query.get("q", "").lower().split():
            items = [d for d in items if word in f"{d.get('title')} {d.get('creators')} {d.get('date')}".lower()]
        if top:
            items = list({data["key"]: data for data in map(library.top_of, items)}.values())
        if query.get("includeTrashed") != "1":
            items = [data for data in items if not data.get("deleted")]
        return self._objects(request, library, items)

    def _objects(self, request, library, objects):
        if since := int(request.query.get("since", 0)):
            objects = [data for data in objects if data["version"] > since]
        if request.query.get("format") == "versions":
            listed = objects[: int(request.query.get("limit", len(objects)))]
            headers = {"Last-Modified-Version": library.version, "Total-Results": len(objects)}
            return json_reply({data["key"]: data["version"] for data in listed}, headers)
        return self._list(request, library, objects[::-1], lambda page: self._envelopes(library, page))

    def _list(self, request, library, objects, wrap=list):
        start = int(request.query.get("start", 0))
        limit = int(request.query.get("limit", len(objects) if self.local else 25))
        end = start + (limit if self.local else min(limit, 100))
        headers = {"Total-Results": len(objects), "Last-Modified-Version": library.version}
        if end < len(objects):
            headers["Link"] = f'<{self.url}{request.path}?{urlencode(request.query | {"start": end})}>; rel="next"'
        return json_reply(wrap(objects[start:end]), headers)

    def _envelopes(self, library, objects):
        children = {data["key"]: [] for data in objects}
        for data in library.items.values():
            if data.get("parentItem") in children and not data.get("deleted"):
                children[data["parentItem"]].append(data["key"])
        return [self._envelope(library, data, children[data["key"]]) for data in objects]

    def _envelope(self, library, data, children):
        sizes = [len(library.files[child]) for child in children if child in library.files]
        links = {"attachment": {"attachmentSize": sizes[0]}} if sizes else {}
        if self.local and data["key"] in library.files:
            links["enclosure"] = {"href": self._write(library, data).as_uri(), "type": data["contentType"]}
        return {
            "key": data["key"],
            "version": data["version"],
            "library": {"type": "user" if library is self.personal else "group", "id": USER_ID, "name": library.name},
            "links": links,
            "meta": {"numChildren": len(children)},
            "data": data,
        }

    def _write(self, library, data):
        path = self.storage_folder / data["key"] / data["filename"]
        if data["key"] in library.files and not (path.exists() and path.read_bytes() == library.files[data["key"]]):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(library.files[data["key"]])
        return path

    def _file(self, library, data):
        if data["itemType"] != "attachment":
            return text_reply(400, "Item is not an attachment")
        if self.local:
            path = data["path"] if data["linkMode"] == "linked_file" else self._write(library, data)
            return Reply(302, headers={"Location": f"file://{path}".replace(" ", "%20")})
        if not self.access["files"]:
            return text_reply(403, "Forbidden")
        if data["key"] not in library.files:
            return text_reply(404, "Not found")
        content, zipped = library.files[data["key"]], data["contentType"].startswith("text/")
        if zipped:
            with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("style.css", "body { margin: 0 }")
                archive.writestr(data["filename"], content)
            content = buffer.getvalue()
        content_type = "application/zip" if zipped else data["contentType"]
        self.storage.routes[f"/{data['md5']}"] = Reply(200, content, {"Content-Type": content_type})
        headers = {"Zotero-File-MD5": data["md5"], "Zotero-File-Compressed": "Yes" if zipped else "No"}
        return Reply(302, headers={"Location": f"{self.storage.url}/{data['md5']}?Signature=signed", **headers})
