"""Every way to Zotero mirrors a library in the same manner."""

import contextlib

import pytest

from tests.support import mcp_servers
from tests.support.pdfs import make_pdf

SWIFTS = make_pdf("Swifts sleep on the wing during migration.")
REVISED = make_pdf("Swifts never land for ten months of the year.")
APPENDIX = make_pdf("The loggers weighed one gram each.")
FROM_A_REAL_DATABASE = [pytest.param(way, marks=pytest.mark.corpus) for way in ("directory", "zotero-mcp-server")]


@pytest.fixture(params=["web", "local", "pyzotero-mcp", *FROM_A_REAL_DATABASE])
def way(request, connect, tmp_path):
    """The library to edit, and a function that connects to it."""
    with contextlib.ExitStack() as stack:
        if request.param == "web":
            zotero = request.getfixturevalue("zotero")
            library, kind, settings = zotero.personal, "zotero_web", {"api_key": zotero.key}
        elif request.param in ("local", "pyzotero-mcp"):
            desktop = request.getfixturevalue("desktop")
            library, kind = desktop.personal, "zotero_local"
            settings = {"port": int(desktop.host.split(":")[1]), "directory": str(desktop.storage_folder.parent)}
        else:
            library, kind = request.getfixturevalue("data_directory"), "zotero_directory"
            settings = {"directory": str(library.path)}
        if request.param == "directory":
            library.hold_open()
        if request.param == "pyzotero-mcp":
            address = stack.enter_context(mcp_servers.over_http(mcp_servers.pyzotero_server, desktop))
        if request.param == "zotero-mcp-server":
            address = stack.enter_context(mcp_servers.over_http(mcp_servers.zotero_mcp_server, library.path, tmp_path))
        if "mcp" in request.param:
            kind, settings = "zotero_mcp", {"address": address, "directory": settings["directory"]}
        yield library, lambda **options: connect(kind, settings, **options)


def test_a_followed_collection_is_mirrored_through_its_whole_life(way):
    library, connect = way
    birds = library.add_collection("Birds")
    seabirds = library.add_collection("Seabirds", birds)
    swifts = library.add_item("Sleep in swifts", collections=[birds], tags=["flight", "sleep"])
    file = library.attach(swifts, "swifts.pdf", SWIFTS)
    terns = library.add_item("Terns", collections=[seabirds])
    library.add_item("Moles", tags=["soil"])
    zotero = connect()

    assert [item.key for item in zotero.browse(collection=birds).items] == [swifts]
    assert [item.key for item in zotero.browse(tag="flight").items] == [swifts]
    assert [item.key for item in zotero.browse(text="SWIFTS").items] == [swifts]
    assert zotero.browse(text="hashtags").items == []
    assert not zotero.workspace.papers.exists()

    assert zotero.run(collection=birds, follow=True) == {swifts: "created", terns: "created"}
    paper = zotero.paper(swifts)
    assert (paper.title, paper.tags, paper.collections) == ("Sleep in swifts", ["flight", "sleep"], ["Birds"])
    assert zotero.hits("migration")
    assert zotero.browse(collection=birds).items[0].version == zotero.source.items.get(key=swifts).version
    assert zotero.refresh() == {}
    assert zotero.run(collection=birds) == {swifts: "skipped", terns: "skipped"}

    library.edit(swifts, title="Sleep in common swifts")
    assert zotero.refresh() == {swifts: "updated"}
    assert (zotero.paper(swifts).title, zotero.outcomes[swifts]["documents"]) == ("Sleep in common swifts", 0)

    library.replace_file(file, REVISED)
    assert zotero.browse(collection=birds).items[0].version != zotero.source.items.get(key=swifts).version
    assert zotero.refresh() == {swifts: "updated"}
    assert zotero.hits("months") and not zotero.hits("migration")

    appendix = library.attach(swifts, "appendix.pdf", APPENDIX)
    gulls = library.add_item("Gulls", collections=[seabirds])
    assert zotero.refresh() == {swifts: "updated", gulls: "created"}
    assert zotero.hits("loggers")

    for key, outcome in ((appendix, "updated"), (swifts, "skipped item_deleted")):
        library.trash(key)
        assert zotero.refresh() == {swifts: outcome}
        assert not zotero.hits("loggers")
        assert bool(zotero.hits("months")) == (key == appendix)
        assert zotero.refresh() == {}
        library.restore(key)
        assert zotero.refresh() == {swifts: "updated"}
        assert zotero.hits("loggers") and zotero.hits("months")

    library.erase(appendix)
    assert zotero.refresh() == {swifts: "updated"}
    assert zotero.hits("months") and not zotero.hits("loggers")
    library.erase(swifts)
    assert zotero.refresh() == {swifts: "skipped item_deleted"}
    assert not zotero.hits("months")


def test_notes_and_highlights_come_in_only_when_asked_for(way):
    library, connect = way
    swifts = library.add_item("Sleep in swifts")
    file = library.attach(swifts, "swifts.pdf", SWIFTS)
    library.add_note(swifts, "<div><h1>Doubts</h1><p>The sample is <b>tiny</b> &amp; unblinded.</p></div>")
    highlight = library.highlight(file, "sleep on the wing", "Compare with frigatebirds.", page_label="1043")
    diary = library.add_note(None, "<p>My private diary of salaries.</p>")

    private = connect()
    assert private.run(keys=[swifts, diary]) == {swifts: "created", diary: "skipped item_deleted"}
    assert diary not in [item.key for item in private.browse().items]
    assert not (private.hits("unblinded") or private.hits("frigatebirds") or private.hits("salaries"))

    shared = connect(include_notes=True)
    assert shared.run(keys=[swifts, diary]) == {swifts: "updated", diary: "created"}
    notes = shared.paper(swifts).documents.get(is_note=True)
    assert "The sample is tiny & unblinded." in shared.hits("unblinded")[0].text
    assert [(hit.document_id, "1043" in hit.section) for hit in shared.hits("frigatebirds")] == [(str(notes.id), True)]
    assert shared.hits("salaries")

    shared.refresh()  # the first one after a change of settings reads everything
    library.erase(highlight)
    assert shared.refresh() == {swifts: "updated"}
    assert shared.hits("unblinded") and not shared.hits("frigatebirds")


def test_a_standalone_file_is_a_paper_and_an_absent_one_costs_only_itself(way):
    library, connect = way
    alone = library.attach(
        None,
        "scan 12.pdf",
        make_pdf(
            "Terns migrate farthest, from pole to pole and back in every year.", title="The Travels of Arctic Terns"
        ),
    )
    swifts = library.add_item("Sleep in swifts")
    library.attach(swifts, "swifts.pdf", SWIFTS)
    library.attach(swifts, "", None, linkMode="linked_file", path="/home/ada/Desktop/figures.pdf")
    unsynced = library.add_item("Moles")
    library.attach(unsynced, "moles.pdf", None)
    zotero = connect()

    outcomes = zotero.run(keys=[alone, swifts, unsynced, "22222222", "../keys"])

    assert outcomes.pop(unsynced) in ("failed attachment_missing", "failed attachment_unavailable")
    assert outcomes == {
        alone: "created",
        swifts: "created attachment_unavailable",
        "22222222": "skipped item_deleted",
        "../keys": "failed not_an_identifier",
    }
    assert "WebDAV" in zotero.message(unsynced)
    assert "figures.pdf" in zotero.message(swifts)
    assert zotero.paper(alone).title == "The Travels of Arctic Terns"
    assert zotero.hits("farthest") and zotero.hits("migration")
