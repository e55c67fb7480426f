import shlex
import sys
from contextlib import closing

import psutil
import pytest

from sources.connectors.protocol import Query, SourceError
from sources.connectors.zotero.mcp import McpForm, ZoteroMcp
from sources.connectors.zotero.mcp_session import Session
from tests.support.loopback import Loopback, text_reply
from tests.support.mcp_servers import over_http, pyzotero_server, stdio_command, zotero_mcp_server
from tests.support.pdfs import make_pdf

TWELVE_PAGES = make_pdf(
    "Swifts sleep during migration.", *(f"Flight {n} was long." for n in range(10)), "They nest in eaves."
)


def test_zotero_mcp_server_over_stdio_gives_text_and_says_when_it_is_partial(
    connect, data_directory, settings, tmp_path
):
    settings.ZOTERO_MCP_COMMAND = stdio_command(zotero_mcp_server, data_directory.path, tmp_path)
    long, short = data_directory.add_item("Swifts"), data_directory.add_item("Moles")
    data_directory.attach(long, "swifts.pdf", TWELVE_PAGES)
    data_directory.attach(short, "moles.pdf", make_pdf("Moles dig tunnels."))
    data_directory.attach(short, "lost.pdf", None)
    source = connect("zotero_mcp", {"address": ""})

    assert source.run(keys=[long, short]) == {long: "created partial_text", short: "created attachment_unavailable"}
    assert "first 10 of the 12 pages" in source.message(long)
    assert "TRUNCATED" not in source.hits("migration")[0].text
    assert source.hits("tunnels") and not source.hits("eaves")
    assert not [child for child in psutil.Process().children() if "zotero_mcp" in " ".join(child.cmdline())]


def test_pyzotero_over_stdio_gives_text_and_removes_nothing_while_zotero_is_down(connect, desktop, settings):
    settings.ZOTERO_MCP_COMMAND = stdio_command(pyzotero_server, desktop)
    key = desktop.personal.add_item("Swifts")
    file = desktop.personal.attach(key, "swifts.pdf", TWELVE_PAGES)
    desktop.personal.texts[file] = {"content": "Swifts sleep during migration.\f", "indexedPages": 1, "totalPages": 12}
    source = connect("zotero_mcp", {"address": ""})
    assert source.run(collection="") == {key: "created partial_text"}

    desktop.fail(text_reply(404), times=50)
    assert (source.refresh(), source.job.status) == ({}, "failed")
    assert source.hits("migration")


def test_long_lists_are_paged_and_one_that_the_server_cuts_short_is_refused(data_directory, tmp_path):
    data_directory.database.execute("BEGIN")
    birds = data_directory.add_collection("Birds")
    keys = {data_directory.add_item(f"Paper {number}", [birds], ["bird"]) for number in range(1001)}
    data_directory.database.execute("COMMIT")
    with (
        over_http(zotero_mcp_server, data_directory.path, tmp_path, transport="sse") as address,
        closing(ZoteroMcp({"address": address})) as connector,
    ):
        assert "only text" in connector.check()
        assert connector.tags() == ["bird"]
        first, second = (connector.browse(Query(offset=offset, limit=3)) for offset in (0, 3))
        assert first.more and len({item.key for item in first.items + second.items}) == 6
        assert set(connector.keys(birds)) == keys
        with pytest.raises(SourceError, match="collection by collection"):
            connector.keys("")
        with pytest.raises(PermissionError):
            connector._session.call("zotero_delete_item", item_key=keys.pop())


def test_other_servers_are_refused(settings):
    code = "from mcp.server.mcpserver import MCPServer; MCPServer('other').run()"
    settings.ZOTERO_MCP_COMMAND = shlex.join([sys.executable, "-c", code])
    with pytest.raises(SourceError, match="Use zotero-mcp-server or pyzotero-mcp"):
        Session("", "")


def test_failures_quote_neither_command_nor_token(settings, caplog):
    settings.ZOTERO_MCP_COMMAND = "ZOTERO_API_KEY=hunter2 no-such-program --key hunter2"
    with Loopback() as not_mcp:
        for address in ("", f"{not_mcp.url}/mcp"):
            with pytest.raises(SourceError, match="did not answer") as raised:
                Session(address, "hunter2")
            assert "hunter2" not in repr(raised.value.stored) + caplog.text


def test_a_command_cannot_be_given_through_the_form():
    for address in ("", "sh -c id", "stdio:sh", "http://ada:secret@host/mcp"):
        assert list(McpForm({"address": address}).errors) == ["address"]
    assert McpForm({"address": "http://zotero.lan:8000/mcp"}).is_valid()
