import os
import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from citedrag.workspaces.models import AuditEntry
from sources.connectors.protocol import Known, SourceError
from sources.imports import origins
from tests.sources.imports.steps import about


def fill(root, **words):
    for name, word in words.items():
        path = root / f"{name.replace('_', '/')}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(about(word))


def test_browsing_pages_and_searches_without_importing(folder, root, workspace):
    fill(root, a="swifts", birds_b="terns", birds_c="geese")
    (root / ".hidden.txt").write_text("x")
    (root / "data.csv").write_text("x")

    page = folder.browse(limit=2)
    assert ([item.key for item in page.items], page.more, page.total) == (["a.txt", "birds/b.txt"], True, 3)
    assert [item.key for item in folder.browse(collection="birds", text="C.T").items] == ["birds/c.txt"]
    assert not workspace.papers.exists()


def test_a_change_with_the_same_size_and_time_is_caught(folder, root):
    fill(root, a="swifts", b="terns")
    folder.run(collection="")
    before = (root / "a.txt").stat()
    fill(root, a="herons")
    os.utime(root / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))

    assert (root / "a.txt").stat().st_size == before.st_size
    assert folder.refresh() == {"a.txt": "updated"}
    assert folder.hits("herons") and not folder.hits("swifts")
    assert (folder.refresh(), folder.job.unchanged) == ({}, 2)


def test_a_touched_file_is_skipped(folder, root, workspace):
    fill(root, a="swifts")
    folder.run(collection="")
    document = workspace.documents.get()
    os.utime(root / "a.txt", (1, 1))

    assert folder.refresh() == {"a.txt": "skipped"}
    assert workspace.documents.get() == document
    assert folder.refresh() == {}


def test_a_deleted_file_leaves_search_and_comes_back(folder, root):
    fill(root, a="swifts", b="terns")
    folder.run(collection="")
    paper = folder.paper("a.txt")
    (root / "a.txt").unlink()

    assert folder.refresh() == {"a.txt": "skipped item_deleted"}
    assert folder.paper("a.txt").state == "removed_at_source" and not folder.hits("swifts")
    assert folder.refresh() == {}
    fill(root, a="swifts")
    assert folder.refresh() == {"a.txt": "updated"}
    assert folder.paper("a.txt") == paper and folder.hits("swifts")


def test_a_renamed_file_stays_the_same_paper(folder, root, workspace):
    fill(root, a="swifts", b="terns")
    folder.run(collection="", follow=True)
    paper = folder.paper("a.txt")
    document = paper.documents.get()
    (root / "a.txt").rename(root / "z.txt")
    folder.refresh()

    assert folder.paper("z.txt") == paper and workspace.papers.count() == 2
    assert paper.documents.get(status="ready") == document


def test_an_unmounted_folder_removes_nothing(folder, root):
    fill(root, a="swifts")
    folder.run(collection="", follow=True)
    for unmount in (lambda: (root / "a.txt").unlink(), lambda: shutil.rmtree(root)):
        unmount()
        assert folder.refresh() == {}
        assert (folder.job.status, folder.job.error["code"]) == ("failed", "folder_unavailable")
        assert folder.hits("swifts")


def test_an_empty_subfolder_is_unmounted_only_if_its_files_were_on_another_device(folder, root):
    (root / "nas").mkdir()
    device = root.stat().st_dev
    with origins.connect(folder.source) as connector:
        assert connector.changes("", {"nas/a.txt": Known(f"{device}:1:1:1:1", [], False)}).keys == ["nas/a.txt"]
        with pytest.raises(SourceError, match="nas"):
            connector.changes("", {"nas/a.txt": Known(f"{device + 1}:1:1:1:1", [], False)})


def test_new_files_come_in_only_where_followed(folder, root):
    fill(root, birds_a="swifts", fish_a="salmon")
    folder.run(collection="birds", follow=True, name="birds")
    fill(root, birds_b="terns", fish_b="eels")

    assert folder.refresh() == {"birds/b.txt": "created"}
    assert folder.paper("birds/b.txt").collections == ["birds"]
    assert AuditEntry.objects.get(action="source.followed").actor == folder.user.username


def test_nothing_outside_the_folder_is_read(folder, root, tmp_path):
    (tmp_path / "private").mkdir()
    (secret := tmp_path / "private" / "secret.txt").write_bytes(about("secrets"))
    (root / ".drafts.txt").write_bytes(about("secrets"))
    (root / "link.txt").symlink_to(secret)
    (root / "linked").symlink_to(secret.parent)
    (root / "loop.txt").symlink_to(root / "loop.txt")
    os.mkfifo(root / "pipe.txt")

    assert folder.run(collection="") == {
        "link.txt": "failed path_outside",
        "linked": "failed path_outside",
        "loop.txt": "failed attachment_unavailable",
        "pipe.txt": "failed attachment_unavailable",
    }
    outside = ["../private/secret.txt", str(secret), "linked/secret.txt"]
    assert set(folder.run(keys=outside).values()) == {"failed path_outside"}
    assert folder.run(keys=[".drafts.txt"]) == {".drafts.txt": "failed file_hidden"}
    assert not folder.workspace.documents.exists()


def test_a_name_that_is_not_utf8_imports_and_refreshes(folder, root):
    (root / os.fsdecode(b"caf\xe9.txt")).write_bytes(about("swifts"))

    assert list(folder.run(collection="", follow=True).values()) == ["created"]
    assert folder.hits("swifts")[0].filename == "caf?.txt"
    assert folder.refresh() == {}


def test_small_files_share_their_queries(folder, root):
    def queries(names):
        fill(root, **{name: name for name in names})
        with CaptureQueriesContext(connection) as captured:
            assert set(folder.run(keys=[f"{name}.txt" for name in names]).values()) == {"created"}
        return len(captured)

    queries(["first"])
    assert queries([f"many{number}" for number in range(40)]) <= queries(["one", "two"])


def test_an_unreadable_file_is_reported_once_and_tried_again_when_it_changes(folder, root):
    (root / "a.txt").touch()
    (root / "old.doc").write_bytes(b"\xd0\xcf\x11\xe0")

    assert folder.run(collection="", follow=True) == dict.fromkeys(["a.txt", "old.doc"], "failed ingest_failed")
    assert (folder.refresh(), folder.job.unchanged) == ({}, 2)
    fill(root, a="swifts")
    assert folder.refresh() == {"a.txt": "created"}
