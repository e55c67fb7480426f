"""A blocking session with an MCP server, over HTTP or stdio, that can call the listed read tools and no others."""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from django.conf import settings
from django.utils.translation import gettext_noop

from sources.connectors.protocol import SourceError
from sources.connectors.service import MAX_REPLY_BYTES, unreachable

CALL_SECONDS = 60
SERVICE = "Zotero MCP"
READ_TOOLS = {
    "zotero-mcp-server": frozenset(
        f"zotero_{name}"
        for name in (
            *("get_recent", "search_items", "search_by_tag", "get_collections", "get_collection_items", "get_tags"),
            *("get_item_metadata", "get_item_children", "get_attachment_path", "get_item_fulltext"),
        )
    ),
    "pyzotero": frozenset(
        ("search", "get_item", "get_children", "get_annotations", "list_collections", "list_tags", "get_fulltext")
    ),
}


class Session:
    """With no address, starts the command in the server's configuration."""

    def __init__(self, address: str, token: str) -> None:
        from mcp import Client  # slow to import

        self._stack = contextlib.ExitStack()
        with self._reporting():
            self._portal = self._stack.enter_context(start_blocking_portal())
            transport = self._http(address, token) if address else self._stdio()
            self._client = self._enter(Client(transport, read_timeout_seconds=CALL_SECONDS))
            self.server = _recognise({tool.name for tool in self._portal.call(self._client.list_tools).tools})

    def call(self, tool: str, **arguments: Any) -> str:
        if tool not in READ_TOOLS[self.server]:
            raise PermissionError(f"{tool} is not a read tool")
        with self._reporting():
            result = self._portal.call(partial(self._client.call_tool, tool, arguments))
        if result.is_error:
            raise failed()
        return "".join(part.text for part in result.content if part.type == "text")

    def close(self) -> None:
        with contextlib.suppress(Exception):  # a connection that broke says so again as it closes
            self._stack.close()

    def _enter(self, manager: Any) -> Any:
        return self._stack.enter_context(self._portal.wrap_async_context_manager(manager))

    def _http(self, address: str, token: str) -> Any:
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if address.rstrip("/").endswith("/sse"):
            return sse_client(address, headers=headers)
        client = self._enter(httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(CALL_SECONDS, connect=10)))
        return streamable_http_client(address, http_client=client, max_sse_event_size=MAX_REPLY_BYTES)

    def _stdio(self) -> Any:
        from mcp import StdioServerParameters
        from mcp.client.stdio import stdio_client

        words, environment = shlex.split(settings.ZOTERO_MCP_COMMAND), {}
        while words and (match := re.fullmatch(r"(\w+)=(.*)", words[0])):
            environment[match[1]] = match[2]
            words.pop(0)
        if not words:
            message = gettext_noop("Give the MCP server's address, or set CITEDRAG_ZOTERO_MCP_COMMAND on the server.")
            raise SourceError("service_off", message)
        # What it prints is dropped, since it may quote its own Zotero key.
        discarded = self._stack.enter_context(open(os.devnull, "w"))  # noqa: PTH123, SIM115
        return stdio_client(StdioServerParameters(command=words[0], args=words[1:], env=environment), discarded)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        """The SDK's failures come in many types, often in groups, and may quote the command or the address."""
        try:
            yield
        except Exception as error:
            self.close()
            raise error if isinstance(error, SourceError) else unreachable(SERVICE) from None


def failed() -> SourceError:
    message = gettext_noop("The MCP server could not read Zotero. Check that Zotero is running, then try again.")
    return SourceError("service_error", message, transient=True)


def _recognise(offered: set[str]) -> str:
    """By the whole list: servers share tool names whose replies differ."""
    for server, tools in READ_TOOLS.items():
        if tools <= offered:
            return server
    message = gettext_noop("This MCP server is not one that can be read. Use zotero-mcp-server or pyzotero-mcp.")
    raise SourceError("unknown_server", message)
