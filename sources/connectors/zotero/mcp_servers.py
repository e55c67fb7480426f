"""The tools of the two MCP servers. Both report a failure as a success whose text says otherwise."""

import json
import re
from typing import Any, NamedTuple

from django.utils.translation import gettext_noop

from sources.connectors.fields import distinct
from sources.connectors.protocol import Collection, Query, SourceError
from sources.connectors.zotero.base import collection_missing
from sources.connectors.zotero.mcp_session import Session, failed
from sources.connectors.zotero.records import Record, from_envelope


class Listed(NamedTuple):
    key: str
    item_type: str


class FullText(NamedTuple):
    text: str
    pages_read: int = 0
    pages: int = 0


class PyzoteroServer:
    """JSON in text."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def _call(self, tool: str, missing_is_none: bool = False, **arguments: Any) -> Any:
        reply = json.loads(self._session.call(tool, **arguments))
        if isinstance(reply, dict) and "error" in reply:
            if missing_is_none and re.match(r"\s*Code: 404|No full-text", reply["error"]):
                return None
            raise failed()
        return reply

    def collections(self) -> list[Collection]:
        listed = self._call("list_collections", limit=100_000)
        return [Collection(c["id"], c["name"] or "", (c["parent"] or {}).get("id", "")) for c in listed]

    def tags(self) -> list[str]:
        return distinct(self._call("list_tags"))

    def page(self, query: Query) -> tuple[list[Listed], bool]:
        words = query.text.replace("tags", "TAGS")  # it would take the reply for a tag list; case does not matter
        scope: dict[str, Any] = {"query": words, "collection": query.collection, "tag": re.sub("^-", r"\\-", query.tag)}
        found = self._call("search", offset=query.offset, limit=query.limit + 1, **scope)["items"]
        return [Listed(item["key"], item["itemType"]) for item in found[: query.limit]], len(found) > query.limit

    def record(self, key: str) -> Record | None:
        envelope = self._call("get_item", missing_is_none=True, key=key)
        return envelope and from_envelope(envelope)

    def children(self, record: Record, notes: bool) -> list[Record]:
        if record["itemType"] != "attachment":
            if len(children := self._call("get_children", key=record["key"])) >= 100:  # it gives one page only
                raise failed()
            return list(map(from_envelope, children))
        return [
            {"key": mark["key"], "itemType": "annotation", "parentItem": record["key"]}
            | {"annotationText": mark.get("text"), "annotationComment": mark.get("comment")}
            | {"annotationPageLabel": mark.get("page"), "annotationSortIndex": f"{place:06}"}
            for attachment in self._call("get_annotations", key=record["key"])["attachments"]
            for place, mark in enumerate(attachment["annotations"])
        ]

    def full_text(self, key: str) -> FullText:
        reply = self._call("get_fulltext", missing_is_none=True, key=key) or {}
        if reply.get("indexedChars", 0) < reply.get("totalChars", 0):
            return FullText(reply["content"], 0, 1)
        return FullText(reply.get("content", ""), reply.get("indexedPages", 0), reply.get("totalPages", 0))


class MarkdownServer:
    """zotero-mcp-server. Only keys are taken from its Markdown lists; each record is then read as JSON."""

    _MOST_RECENT = 1000  # its caps; neither list takes an offset
    _MOST_FOUND = 100

    def __init__(self, session: Session) -> None:
        self._session = session

    def _call(self, tool: str, **arguments: Any) -> str:
        text = self._session.call(f"zotero_{tool}", **arguments)
        if re.match(r"(?:# Zotero Collections\s+)?(?:Error|Input error)", text):
            raise failed()
        if text.startswith("Collection not found"):
            raise collection_missing()
        return text

    def collections(self) -> list[Collection]:
        found, above = [], [""]
        lines = re.findall(r"(?m)^( *)- \*\*(.*)\*\* \(Key: (\w{8})\)$", self._call("get_collections", limit=5000))
        for indent, name, key in lines:
            above = above[: len(indent) // 2 + 1]
            found.append(Collection(key, name, above[-1]))
            above.append(key)
        return found

    def tags(self) -> list[str]:
        return re.findall(r"(?m)^- `(.*)`$", self._call("get_tags", limit=5000))

    def page(self, query: Query) -> tuple[list[Listed], bool]:
        start, end = query.offset, query.offset + query.limit
        scope = {"collection_key": query.collection} if query.collection else {}
        tag = {"tag": [query.tag]} if query.tag else {}
        if query.text or query.tag:
            tool, words = ("search_items", {"query": query.text}) if query.text else ("search_by_tag", {})
            text = self._call(tool, limit=self._MOST_FOUND, **words, **tag, **scope)
        elif query.collection:
            text = self._call("get_collection_items", offset=start, limit=query.limit + 1, **scope)
            start, end = 0, query.limit
        elif start >= self._MOST_RECENT:
            message = gettext_noop(
                "zotero-mcp-server lists no more than %(count)s items outside a collection. "
                "Go collection by collection, or connect to Zotero directly."
            )
            raise SourceError("listing_incomplete", message, count=self._MOST_RECENT)
        else:
            text = self._call("get_recent", limit=end + 1)
        pairs = re.findall(r"(?m)^\*\*Type:\*\* (\w+)\n\*\*Item Key:\*\* (\w{8})$", text)
        at_cap = not scope and len(pairs) == self._MOST_RECENT
        return [Listed(key, item_type) for item_type, key in pairs[start:end]], len(pairs) > end or at_cap

    def record(self, key: str) -> Record | None:
        # It also says "not found" when it cannot reach Zotero, so that is believed only with Zotero answering.
        for _ in range(2):
            if not (text := self._call("get_item_metadata", item_key=key, format="json")).startswith("No item found"):
                return from_envelope(json.loads(text))
            self._call("get_recent", limit=1)
        return None

    def children(self, record: Record, notes: bool) -> list[Record]:
        # Asked about one key, it shows a failure as "no children"; asked about a list, it tells them apart.
        text = self._call("get_item_children", item_key=[record["key"]] * 2)
        if not text.startswith("# Children for") or re.search(r"(?m)^  Error fetching children", text):
            raise failed()
        listed = re.findall(r"(?m)^  - \[(\w{8})\] (\w*):", text)
        wanted = distinct(key for key, kind in listed if notes or kind == "Attachment")
        return [self._with_path(child) for child in map(self.record, wanted) if child]

    def _with_path(self, record: Record) -> Record:
        if record.get("linkMode") == "linked_file" and not record.get("path"):
            text = self._session.call("zotero_get_attachment_path", item_key=record["key"])
            record["path"] = next(iter(re.findall(r"(?m)^- Zotero path: `(.*)`$", text)), "")
        return record

    def full_text(self, key: str) -> FullText:
        text = self._session.call("zotero_get_item_fulltext", item_key=key)
        match = re.search(r"\n---\n\n## Full Text(?: \(pages 1-(\d+) of (\d+).*\)\n\n>.*)?\n\n", text)
        return FullText(text[match.end() :], int(match[1] or 0), int(match[2] or 0)) if match else FullText("")
