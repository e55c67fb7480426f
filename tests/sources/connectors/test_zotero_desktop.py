"""The data directory and the local API."""

import os
import shutil

import pytest

from sources.connectors.protocol import SourceError, word
from sources.connectors.zotero import snapshot
from sources.connectors.zotero.directory import DirectoryForm, ZoteroDirectory
from sources.connectors.zotero.local import ZoteroLocal
from tests.support.pdfs import make_pdf
from tests.support.zotero_directory import GROUP, GROUP_NUMBER, REAL_DIRECTORY

SWIFTS = make_pdf("Swifts sleep during migration.")


@pytest.fixture
def source(connect, data_directory):
    return connect("zotero_directory", {"directory": str(data_directory.path)})


def titles(path, **settings):
    connector = ZoteroDirectory({"directory": str(path), **settings})
    return [item.title for item in connector.items(list(connector.keys("")))]


@pytest.mark.corpus
def test_a_real_zotero_6_directory(connect):
    source = connect("zotero_directory", {"directory": str(REAL_DIRECTORY)})
    assert list(source.run(collection="").values()) == ["created"] * 5
    paper = source.paper("GPPHXHHH")
    assert (paper.year, paper.doi, paper.venue) == (2013, "10.1002/ggge.20071", "Geochemistry, Geophysics, Geosystems")
    assert paper.creators == [{"family": "Schaeffer", "given": "Nathanaël"}]
    assert source.workspace.papers.count() == 5
    assert source.hits("papis")


def test_a_real_profile_with_notes_a_group_and_a_feed(data_directory):
    connector = ZoteroDirectory({"directory": str(data_directory.path)}, include_notes=True)
    items = list(connector.items(list(connector.keys(""))))
    assert len(items) == 49
    assert all(item.title and item.citation_key and item.creators for item in items)
    assert sum(len(item.notes) for item in items) == 48 + 1
    assert connector.choices()["library"][1:] == [(f"groups/{GROUP_NUMBER}", "better-bibtex")]
    data_directory.add_item("Shared", library=GROUP)
    assert titles(data_directory.path, library=f"groups/{GROUP_NUMBER}") == ["Shared"]


def test_an_open_zotero_is_read_up_to_its_last_commit_and_left_untouched(data_directory):
    data_directory.hold_open()
    data_directory.add_item("Only in the log")
    data_directory.database.execute("BEGIN")
    data_directory.add_item("Not committed")
    before = {path: path.read_bytes() for path in data_directory.path.glob("zotero.*")}
    found = titles(data_directory.path)
    assert "Only in the log" in found and "Not committed" not in found
    assert {path: path.read_bytes() for path in data_directory.path.glob("zotero.*")} == before


def test_a_copy_that_a_write_overtook_is_made_again_and_old_copies_go(data_directory, monkeypatch, settings):
    titles(data_directory.path)
    data_directory.add_item("Before")
    copy, late = shutil.copyfile, ["Meanwhile"]

    def copy_while_zotero_writes(*paths):
        copy(*paths)
        if late:
            data_directory.add_item(late.pop() * 2000)

    monkeypatch.setattr(snapshot.shutil, "copyfile", copy_while_zotero_writes)
    assert "Meanwhile" * 2000 in titles(data_directory.path)
    assert len(list((settings.CACHE_DIR / "zotero").iterdir())) == 1


def test_a_file_replaced_with_the_same_size_and_time_is_noticed(data_directory, source):
    key = data_directory.add_item("Swifts")
    file = data_directory.file_of(data_directory.attach(key, "a.pdf", SWIFTS.ljust(5000)))
    source.run(keys=[key])
    before = file.stat()
    file.write_bytes(make_pdf("Swifts sleep for months.").ljust(5000))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert source.refresh() == {key: "updated"}
    assert source.hits("months")


def test_a_retraction_marks_the_paper_until_zotero_drops_it(data_directory, source):
    key = data_directory.add_item("Swifts")
    source.run(keys=[key])
    for flag, retracted in ((0, True), (1, False), (2, True)):
        data_directory.insert("retractedItems", itemID=data_directory.id(key), data="{}", flag=flag)
        assert source.refresh() == {key: "updated"}
        assert source.paper(key).retracted == retracted


@pytest.mark.parametrize("trouble", ["unmounted", "damaged", "another profile", "storage unmounted"])
def test_trouble_with_the_directory_removes_nothing(data_directory, source, trouble):
    key = data_directory.add_item("Swifts")
    data_directory.attach(key, "a.pdf", SWIFTS)
    source.run(keys=[key, *(data_directory.add_item(f"Paper {number}") for number in range(9))])
    database = data_directory.path / "zotero.sqlite"
    if trouble == "damaged":
        database.write_bytes(database.read_bytes()[:20_000])
    elif trouble == "another profile":
        shutil.copyfile(REAL_DIRECTORY / "zotero.sqlite", database)
    else:
        shutil.rmtree(data_directory.path / ("storage" if trouble == "storage unmounted" else ""))

    if trouble == "storage unmounted":
        assert source.refresh() == {key: "failed attachment_missing"}
    else:
        assert source.refresh() == {}
        assert "Zotero" in word(source.job.error)
    assert source.hits("migration")


def test_no_path_leads_out_of_the_allowed_folders(connect, data_directory, tmp_path):
    (linked := tmp_path / "linked").mkdir()
    (linked / "relative.pdf").write_bytes(SWIFTS)
    (linked / "absolute.pdf").write_bytes(make_pdf("Moles dig tunnels."))
    (secret := tmp_path / "secret.pdf").write_bytes(make_pdf("The salaries are confidential."))
    (linked / "link.pdf").symlink_to(secret)
    key = data_directory.add_item("Swifts")
    for path in (
        "attachments:relative.pdf",
        linked / "absolute.pdf",
        secret,
        "attachments:../secret.pdf",
        linked / "link.pdf",
    ):
        data_directory.attach(key, "", None, linkMode="linked_file", path=str(path))
    for path in ("storage:../../../secret.pdf", f"storage:{secret}"):
        data_directory.attach(key, "unused.pdf", b"unused", path=path)
    source = connect("zotero_directory", {"directory": str(data_directory.path), "linked_folder": str(linked)})

    assert source.run(keys=[key]) == {key: "created" + " attachment_unavailable" * 3 + " path_outside" * 2}
    assert source.hits("migration") and source.hits("tunnels") and not source.hits("salaries")


def test_the_folder_may_be_given_as_people_copy_it(tmp_path):
    form = DirectoryForm({"directory": f' "{tmp_path}/zotero.sqlite" '})
    assert form.is_valid() and form.cleaned_data["directory"] == str(tmp_path)
    assert not DirectoryForm({"directory": str(tmp_path / "nowhere")}).is_valid()


def test_the_local_api_says_how_to_switch_it_on(desktop):
    connector = ZoteroLocal({"port": desktop.host.split(":")[1]})
    desktop.add_group(42, "Bird lab")
    assert connector.choices()["library"] == [("users/0", "My Library"), ("groups/42", "Bird lab")]
    desktop.enabled = False
    with pytest.raises(SourceError, match="allow other applications"):
        connector.check()
    assert all("Mozilla" not in each.headers["User-Agent"] and not each.headers["Origin"] for each in desktop.requests)
