"""Zotero's HTTP API through pyzotero: the part that zotero.org and the desktop have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import httpx2
import pyzotero
from django.utils.translation import gettext_noop

from sources.connectors.protocol import Collection, Query, SourceError
from sources.connectors.service import Service, reading_reply, unexpected_status
from sources.connectors.zotero.base import Zotero, collection_missing
from sources.connectors.zotero.records import Record, from_envelope

PAGE = 100
_MOST_TAGS = 300  # offered as filters; a library's automatic tags run to tens of thousands


class Reply(NamedTuple):
    body: Any
    version: int
    total: int


class ZoteroApi(Zotero):
    page_size: int | None = PAGE
    _by_parent: dict[str, list[Record]] | None = None

    @cached_property
    def service(self) -> Service:
        raise NotImplementedError

    @cached_property
    def prefix(self) -> str:
        """The library's path: users/ID or groups/ID."""
        raise NotImplementedError

    def forbidden(self) -> SourceError:
        raise NotImplementedError

    def close(self) -> None:
        if "service" in vars(self):
            self.service.close()

    def call(self, method: str, *arguments: str, prefix: str = "", **parameters: Any) -> Reply:
        """A pyzotero instance keeps a failed call's parameters for the next, so each call gets its own."""
        kind, _, number = (prefix or self.prefix).partition("s/")
        client = httpx2.Client(transport=_Through(self), event_hooks={"response": [_forget_query]})
        zotero = pyzotero.Zotero(number, kind, self.settings.get("api_key"), client=client)
        zotero.endpoint = self.service.address
        with reading_reply("Zotero"):
            body = getattr(zotero, method)(*arguments, **parameters)
            if zotero.request is None or not isinstance(body, list | dict):
                raise TypeError
            headers = zotero.request.headers
            return Reply(body, int(headers.get("last-modified-version", 0)), int(headers.get("total-results", 0)))

    def checked(self, response: httpx2.Response) -> httpx2.Response:
        if response.status_code in (401, 403):
            raise self.forbidden()
        if response.status_code == 404:
            message = gettext_noop("Zotero does not have this library or item. Check the source's settings.")
            raise SourceError("library_not_found", message, transient=True)
        if response.status_code != 200:
            raise unexpected_status("Zotero", response.status_code)
        return response

    def everything(self, method: str, *arguments: str, **parameters: Any) -> list[Any]:
        """Every page, all of one library version: an edit in between would shift entries past the reader."""
        for _ in range(3):
            first = reply = self.call(method, *arguments, limit=self.page_size, **parameters)
            found = list(first.body)
            while reply.body and len(found) < first.total and reply.version == first.version:
                reply = self.call(method, *arguments, limit=self.page_size, start=len(found), **parameters)
                found += reply.body
            if reply.version == first.version and len(found) >= first.total:
                return found
        message = gettext_noop("The library kept changing while it was being read. Try again when Zotero has synced.")
        raise SourceError("listing_incomplete", message, transient=True)

    def groups(self, user: str) -> list[tuple[int, str]]:
        with reading_reply("Zotero"):
            return [(int(group["id"]), group["data"]["name"]) for group in self.everything("groups", prefix=user)]

    def count(self) -> int:
        return self.call("top", limit=1, **self._without_notes).total

    def collections(self) -> list[Collection]:
        with reading_reply("Zotero"):
            listed = [envelope["data"] for envelope in self.everything("collections")]
            live = (data for data in listed if not data.get("deleted"))
            return [Collection(data["key"], data["name"], data.get("parentCollection") or "") for data in live]

    def tags(self) -> list[str]:
        tags: list[str] = []
        while len(tags) < _MOST_TAGS:
            reply = self.call("tags", start=len(tags), limit=self.page_size)
            tags += reply.body
            if not reply.body or len(tags) >= reply.total:
                break
        return sorted(set(tags), key=str.casefold)

    def listing(self, query: Query) -> tuple[list[Record], int | None, bool]:
        tag = "\\" + query.tag if query.tag.startswith("-") else query.tag  # a leading hyphen would mean "not"
        filters = {name: value for name, value in (("q", query.text), ("tag", tag)) if value}
        reply = self._top(query.collection, start=query.offset, limit=min(query.limit, PAGE), **filters)
        return list(map(from_envelope, reply.body)), reply.total, query.offset + len(reply.body) < reply.total

    def member_keys(self, collection: str) -> Iterable[str]:
        return self._top(collection, format="versions", limit=None).body.keys()

    def records(self, keys: Sequence[str]) -> dict[str, Record]:
        listed = self.everything("items", itemKey=",".join(keys), includeTrashed=1)
        return {envelope["key"]: from_envelope(envelope) for envelope in listed if envelope["key"] in keys}

    def expect(self, count: int) -> None:
        """Lists all of the library's children at once, if that takes fewer requests than asking item by item."""
        if count < PAGE or self._by_parent is not None or self.call("items", limit=1).total > count * PAGE:
            return
        by_parent = defaultdict(list)
        for item_type in ("attachment", "note", "annotation") if self.include_notes else ("attachment",):
            for envelope in self.everything("items", itemType=item_type):
                by_parent[envelope["data"].get("parentItem", "")].append(from_envelope(envelope))
        self._by_parent = by_parent

    def children(self, record: Record) -> list[Record]:
        if self._by_parent is not None:
            return self._by_parent.get(record["key"], [])
        only = {"itemType": "annotation"} if record["itemType"] == "attachment" else {}
        if not only and record["numChildren"] == 0:
            return []
        return list(map(from_envelope, self.everything("children", record["key"], **only)))

    @property
    def _without_notes(self) -> dict[str, Any]:
        return {} if self.include_notes else {"itemType": "-note"}

    def _top(self, collection: str, **parameters: Any) -> Reply:
        parameters |= self._without_notes
        if not collection:
            return self.call("top", **parameters)
        try:
            return self.call("collection_items_top", collection, **parameters)
        except SourceError as error:
            raise collection_missing() if error.code == "library_not_found" else error from None


class _Through(httpx2.BaseTransport):
    """Sends pyzotero's requests by way of the service, whose waits are bounded and whose errors quote nothing."""

    def __init__(self, connector: ZoteroApi) -> None:
        self._connector = connector

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = {
            name: request.headers[name] for name in ("authorization", "zotero-api-version") if name in request.headers
        }
        return self._connector.checked(self._connector.service.get(str(request.url), headers=headers))


def _forget_query(response: httpx2.Response) -> None:
    """pyzotero reads any reply as a tag list if its URL holds "tags", as a search for "hashtags" does."""
    response.request = httpx2.Request("GET", response.url.copy_with(query=None))
