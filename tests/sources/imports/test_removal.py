import os
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from citedrag.workspaces import operations
from citedrag.workspaces.models import AuditEntry
from runs.models import Citation
from sources import files, papers, upkeep
from sources.imports import configuring, jobs
from sources.imports.listing import Selection
from sources.models import Document, ImportItem, Paper
from tests.sources.imports.steps import about, finish, found, sent, sha, upload, while_embedding
from tests.support.queue import drain
from tests.support.run_steps import queued

pytestmark = pytest.mark.usefixtures("models_dir")


def cite(workspace, user, document):

    where = {"paper": document.paper, "document": document, "file_sha256": document.sha256}
    return Citation.objects.create(run=queued(workspace, user), number=1, page=1, quote="Swifts migrate.", **where)


def test_removal_empties_search_and_storage_but_not_the_source_or_old_answers(folder, root, workspace, editor, stored):
    (root / "a.txt").write_bytes(about("swifts"))
    folder.run(collection="")
    citation = cite(workspace, editor, workspace.documents.get())

    assert papers.remove(workspace, editor, [folder.paper("a.txt").pk]) == 1
    citation.refresh_from_db()
    assert (citation.paper, citation.quote) == (None, "Swifts migrate.")
    assert not found(workspace, "swifts") and stored() == set() and (root / "a.txt").exists()
    assert AuditEntry.objects.get(action="papers.removed").actor == editor.username


def test_a_file_that_another_workspace_has_stays(workspace, editor, stored):
    other = type(workspace).objects.create(slug="other", name="Other")
    for each in (workspace, other):
        upload(each, editor, {"a.txt": about("swifts")})

    assert papers.remove(workspace, editor, Paper.objects.values_list("id", flat=True)) == 1
    assert stored() == {sha(about("swifts"))} and found(other, "swifts")


def test_only_an_import_by_hand_brings_a_removed_paper_back(folder, root, workspace, editor, stored):
    (root / "a.txt").write_bytes(about("swifts"))
    folder.run(collection="", follow=True)
    papers.remove(workspace, editor, [folder.paper("a.txt").pk])
    assert folder.refresh() == {}
    (root / "copy.txt").write_bytes(about("swifts"))

    assert folder.refresh() == {"copy.txt": "skipped paper_removed"}
    assert not workspace.papers.exists() and stored() == set()
    assert folder.run(keys=["a.txt"]) == {"a.txt": "created"}


def test_an_import_that_finishes_after_a_removal_is_refused(folder, root, workspace, editor, stored, monkeypatch):
    (root / "a.txt").write_bytes(about("swifts"))
    folder.run(collection="")
    (root / "a.txt").write_bytes(about("terns"))
    while_embedding(monkeypatch, lambda: papers.remove(workspace, editor, [folder.paper("a.txt").pk]))

    assert folder.run(collection="") == {"a.txt": "skipped paper_removed"}
    assert not workspace.papers.exists() and stored() == set()


def test_an_import_that_finishes_after_a_clearing_is_refused(folder, root, workspace, editor, stored, monkeypatch):

    (root / "a.txt").write_bytes(about("swifts"))
    while_embedding(monkeypatch, lambda: operations.clear_workspace(workspace))
    jobs.start(folder.source, editor, Selection(collection=""))
    drain("imports")

    assert not Paper.objects.exists() and stored() == set()


@pytest.mark.parametrize("empty", [operations.clear_workspace, operations.delete_workspace])
def test_clearing_and_deleting_leave_nothing(folder, root, workspace, editor, stored, empty):
    (root / "a.txt").write_bytes(about("swifts"))
    folder.run(collection="", follow=True)
    upload(workspace, editor, {"bad.pdf": b"not a pdf", "b.txt": about("terns")})
    jobs.start_upload(workspace, editor, sent({"waiting.txt": about("geese")}))
    assert len(stored()) == 4
    empty(workspace)

    assert stored() == set()
    models = [*apps.get_app_config("sources").get_models(), *apps.get_app_config("search").get_models()]
    assert {model.__name__ for model in models if model.objects.exists()} <= {"Source"}
    if empty is operations.clear_workspace:
        folder.source.refresh_from_db()
        assert folder.refresh() == {}


def test_a_replaced_file_is_kept_while_it_is_cited(folder, root, workspace, editor, stored):
    for word in ("swifts", "herons", "terns"):
        (root / "a.txt").write_bytes(about(word))
        folder.run(collection="")
    cite(workspace, editor, workspace.documents.get(generation=1))
    Document.objects.filter(status="retired").update(retired_at=timezone.now() - timedelta(days=1))
    upkeep.forget_old_things()

    assert stored() == {sha(about("swifts")), sha(about("terns"))}


def test_a_failed_upload_is_kept_for_a_retry_and_then_let_go(workspace, editor, stored):
    upload(workspace, editor, {"bad.pdf": b"not a pdf"})
    upkeep.forget_old_things()
    assert len(stored()) == 1

    ImportItem.objects.update(finished_at=timezone.now() - timedelta(days=8))
    upkeep.forget_old_things()
    assert stored() == set()


def test_reindexing_makes_a_new_generation_and_a_failure_keeps_the_old(workspace, editor):
    upload(workspace, editor, {"a.txt": about("swifts")})
    paper = workspace.papers.get()

    assert finish(papers.reindex(workspace, editor, [paper.pk])) == {"a": "updated"}
    document = paper.documents.get(status="ready")
    assert document.generation == 2 and document.links.count() == 1
    files.local_path(document.sha256).unlink()
    assert finish(papers.reindex(workspace, editor, [paper.pk])) == {"a": "failed file_lost"}
    assert [hit.document_id for hit in found(workspace, "swifts")] == [str(document.pk)]


@pytest.mark.parametrize("end", ["disconnect", "delete", "expire"])
def test_the_copy_of_a_zotero_database_goes_too(
    connect, data_directory, editor, settings, django_capture_on_commit_callbacks, end
):
    connected = connect("zotero_directory", {"directory": str(data_directory.path)})
    connected.browse()
    (copy,) = (settings.CACHE_DIR / "zotero").iterdir()
    with django_capture_on_commit_callbacks(execute=True):
        if end == "disconnect":
            configuring.disconnect(connected.source, editor, remove_papers=False)
        elif end == "delete":
            operations.delete_workspace(connected.workspace)
        else:
            os.utime(copy, (1, 1))
            upkeep.forget_old_things()

    assert not copy.exists()
