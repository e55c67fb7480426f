"""Zotero through an external MCP server."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from django import forms
from django.conf import settings
from django.utils.translation import gettext, gettext_lazy, gettext_noop

from sources.connectors.protocol import Attachment, Collection, Fetched, Query, SourceError
from sources.connectors.service import reading_reply
from sources.connectors.transfer import write_chunks
from sources.connectors.zotero.base import Zotero
from sources.connectors.zotero.disk import Disk, DiskForm, FolderField
from sources.connectors.zotero.mcp_servers import MarkdownServer, PyzoteroServer
from sources.connectors.zotero.mcp_session import SERVICE, Session
from sources.connectors.zotero.records import Record, filename

_KEYS_A_CALL = 500


class McpForm(DiskForm):
    staff_fields = ("address", "token", *DiskForm.staff_fields)
    secret_fields = ("token",)
    field_order = ("address", "token")

    address = forms.RegexField(
        r"\Ahttps?://[^\s/@?#]+(?:/[^\s?#]*)?\Z",
        strip=True,
        label=gettext_lazy("Address"),
        required=False,
        help_text=gettext_lazy("Leave it empty to start the command in CITEDRAG_ZOTERO_MCP_COMMAND."),
        error_messages={"invalid": gettext_lazy("Give an address like http://host:8000/mcp, with no password in it.")},
    )
    token = forms.RegexField(
        r"\A[!-~]+\Z",
        strip=True,
        label=gettext_lazy("Bearer token"),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "off"}),
        help_text=gettext_lazy("Only if a proxy in front of the MCP server asks for one."),
    )
    directory = FolderField(
        label=gettext_lazy("Data directory"),
        required=False,
        help_text=gettext_lazy(
            "Where this server can read that Zotero's folder. Without it only text is imported, with no pages to show."
        ),
    )

    def clean_address(self) -> str:
        if not (self.cleaned_data["address"] or settings.ZOTERO_MCP_COMMAND):
            raise forms.ValidationError(gettext("Give the address: no command is configured on this server."))
        return self.cleaned_data["address"]


class ZoteroMcp(Zotero):
    kind = "zotero_mcp"
    label = gettext_lazy("Zotero MCP server")
    description = gettext_lazy("zotero-mcp-server or pyzotero-mcp, over HTTP or stdio. Only read tools are called.")
    form = McpForm
    staff_only = True
    parallel = 2

    @cached_property
    def _session(self) -> Session:
        return Session(self.settings.get("address") or "", self.settings.get("token") or "")

    @cached_property
    def _server(self) -> PyzoteroServer | MarkdownServer:
        return (PyzoteroServer if self._session.server == "pyzotero" else MarkdownServer)(self._session)

    def close(self) -> None:
        if "_session" in vars(self):
            self._session.close()

    def check(self) -> str:
        self.browse(Query(limit=1))
        if self.settings.get("directory"):
            return gettext("Connected to %(server)s.") % {"server": self._session.server}
        return gettext("Connected to %(server)s. With no data directory set, only text will be imported.") % {
            "server": self._session.server
        }

    def collections(self) -> list[Collection]:
        with reading_reply(SERVICE):
            return self._server.collections()

    def tags(self) -> list[str]:
        with reading_reply(SERVICE):
            return self._server.tags()

    def expect(self, count: int) -> None:
        self._server.page(Query(limit=1))  # a library that cannot be listed must not look as if its items were erased

    def listing(self, query: Query) -> tuple[list[Record], int | None, bool]:
        listed, more = self._server.page(query)
        return list(self.records([entry.key for entry in listed]).values()), None, more

    def member_keys(self, collection: str) -> Iterator[str]:
        query, more = Query(collection, limit=_KEYS_A_CALL), True
        while more:
            listed, more = self._server.page(query)
            for key, item_type in listed:
                may_be_child = item_type in ("attachment", "note", "annotation")
                if not may_be_child or any(map(self.is_paper, self.records([key]).values())):
                    yield key
            query.offset += query.limit

    def records(self, keys: Sequence[str]) -> dict[str, Record]:
        return {key: record for key in keys if (record := self._server.record(key))}

    def children(self, record: Record) -> list[Record]:
        return self._server.children(record, self.include_notes)

    def attachment(self, record: Record) -> Attachment:
        linked = record["linkMode"] == "linked_file"
        if self.settings.get("directory") and (not linked or self.settings.get("linked_folder")):
            return Disk(self.settings).attachment(record)
        fingerprint = f"text:{record['md5']}" if record.get("md5") else ""
        return Attachment(record["key"], filename(record), fingerprint, locator={"text": True})

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> Fetched | None:
        """A file that is briefly out of reach is an error, so that part of its text never replaces the whole."""
        if "text" not in attachment.locator:
            Disk(self.settings).fetch(attachment, destination, max_bytes)
            return None
        with reading_reply(SERVICE):
            text, pages_read, pages = self._server.full_text(attachment.key)
        if not text.strip():
            message = gettext_noop(
                "The MCP server has no text of %(name)s, and its file cannot be reached from here. "
                "Set the data directory in the source's settings, or attach the file to the paper."
            )
            raise SourceError("attachment_unavailable", message, name=attachment.filename)
        write_chunks([text.replace("\f", "\n\n").encode(errors="replace")], destination, max_bytes)
        partial = _partial(attachment.filename, pages_read, pages) if pages_read < pages else None
        return Fetched(f"{Path(attachment.filename).stem}.txt", partial)


def _partial(name: str, pages_read: int, pages: int) -> SourceError:
    counted = gettext_noop(
        "The MCP server gave the text of only the first %(read)s of the %(pages)s pages of %(name)s. "
        "Set the data directory in the source's settings to import all of it."
    )
    uncounted = gettext_noop(
        "The MCP server gave only the start of %(name)s. "
        "Set the data directory in the source's settings to import all of it."
    )
    return SourceError("partial_text", counted if pages_read else uncounted, name=name, read=pages_read, pages=pages)
