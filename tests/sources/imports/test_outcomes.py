import pytest

from citedrag.text import storable
from sources import papers
from sources.imports import configuring, jobs
from sources.models import Paper
from sources.search import indexing
from tests.sources.imports.steps import about, finish
from tests.support.loopback import text_reply


def test_one_indexed_attachment_makes_it_created_with_the_others_errors_listed(web, library):
    mixed, broken, bare = (library.add_item(title) for title in ("Mixed", "Broken", "Bare"))
    library.attach(mixed, "good.txt", about("swifts"))
    library.attach(mixed, "webdav.pdf", None)
    library.attach(mixed, "data.csv", b"1,2")
    library.attach(broken, "bad.pdf", b"not a pdf")

    assert web.run(collection="") == {
        mixed: "created attachment_unavailable",
        broken: "failed ingest_failed",
        bare: "created",
    }
    assert [web.paper(key).state for key in (mixed, broken, bare)] == ["searchable", "failed", "no_file"]
    assert web.run(keys=[bare, mixed]) == {bare: "skipped", mixed: "failed attachment_unavailable"}
    assert web.hits("swifts")


def test_excluded_types_and_kinds_are_not_imported(web, library, workspace):
    web.source.item_types, web.source.attachment_kinds = ["journalArticle"], ["pdf"]
    web.source.save()
    book, article = library.add_item("A book", itemType="book"), library.add_item("An article")
    library.attach(article, "notes.txt", about("swifts"))

    assert web.run(collection="", follow=True) == {book: "failed item_type_excluded", article: "created"}
    assert workspace.papers.get().state == "no_file"
    library.add_item("Another book", itemType="book")
    assert web.refresh() == {}


def test_a_change_of_metadata_embeds_and_downloads_nothing(web, library, zotero, monkeypatch):
    key = library.add_item("Old title")
    library.attach(key, "a.txt", about("swifts"))
    web.run(keys=[key])
    library.edit(key, title="Apodidae", tags=[{"tag": "birds"}])
    zotero.requests.clear()
    monkeypatch.delattr(indexing, "prepare_many")

    assert web.refresh() == {key: "updated"}
    assert (web.paper(key).tags, web.outcomes[key]["documents"]) == (["birds"], 0)
    assert not [request for request in zotero.requests if request.path.endswith("/file")]
    assert web.hits("swifts")[0].title == "Apodidae"


def test_a_replacement_that_cannot_be_read_leaves_the_old_version_answering(web, library):
    key = library.add_item("Swifts")
    file = library.attach(key, "a.txt", about("swifts"))
    web.run(keys=[key])
    library.replace_file(file, b"")

    assert web.refresh() == {key: "failed ingest_failed"}
    assert web.hits("swifts") and web.paper(key).state == "searchable"
    library.replace_file(file, about("terns"))
    assert web.refresh() == {key: "updated"}
    assert web.paper(key).documents.get(status="ready").generation == 2
    assert web.hits("terns") and not web.hits("swifts")


def test_an_item_that_breaks_its_batch_fails_alone(folder, root, monkeypatch):
    for word in ("swifts", "poison", "terns"):
        (root / f"{word}.txt").write_bytes(about(word))
    activate = indexing.activate_many

    def picky(documents):
        activate(documents)
        if any("poison" in document.filename for document, _prepared in documents):
            raise ValueError

    monkeypatch.setattr(indexing, "activate_many", picky)

    assert folder.run(collection="") == {
        "poison.txt": "failed ingest_failed",
        "swifts.txt": "created",
        "terns.txt": "created",
    }
    assert folder.workspace.papers.count() == 2 and not folder.hits("poison")


def test_a_passing_failure_is_tried_again_by_the_next_refresh(web, library, zotero):
    key = library.add_item("Swifts")
    file = library.attach(key, "a.txt", about("swifts"))
    web.run(keys=[key])
    library.replace_file(file, about("terns"))
    zotero.fail(text_reply(500), matching="/file", times=9)
    assert web.refresh() == {key: "failed service_error"}

    zotero.recover()
    assert web.refresh() == {key: "updated"}


def test_retry_takes_only_what_failed(web, library, zotero, editor):
    good, bad = library.add_item("Good"), library.add_item("Bad")
    file = library.attach(bad, "a.txt", None)
    web.run(keys=[good, bad])
    library.replace_file(file, about("terns"))

    assert finish(jobs.retry(web.job, editor)) == {"Bad": "updated"}
    assert web.job.items.get(key=bad).status == "failed"


def test_a_failed_listing_changes_nothing_and_can_be_retried(web, library, zotero, editor):
    key = library.add_item("Swifts")
    library.attach(key, "a.txt", about("swifts"))
    web.run(keys=[key])
    library.trash(key)
    zotero.fail(text_reply(500), matching="/deleted", times=9)

    assert web.refresh() == {} and web.job.status == "failed" and web.hits("swifts")
    zotero.recover()
    assert list(finish(jobs.retry(web.job, editor)).values()) == ["skipped item_deleted"]


def test_the_first_refresh_after_an_import_is_already_cheap(web, library, zotero):
    library.add_item("Swifts")
    web.run(collection="", follow=True)
    zotero.requests.clear()

    assert web.refresh() == {}
    assert len(zotero.requests) <= 3


def test_edits_survive_a_refresh_and_other_fields_follow_the_source(web, library, workspace, editor):
    key = library.add_item("Typo", tags=["old", "unwanted"], publicationTitle="Ibis")
    web.run(keys=[key])
    papers.edit(workspace, editor, web.paper(key), title="Mended", venue="Ibis", year=None)
    papers.tag(workspace, editor, [web.paper(key).pk], add=["ours"], remove=["unwanted"])
    library.edit(key, title="Typo 2", publicationTitle="Auk", tags=[{"tag": "new"}, {"tag": "unwanted"}])
    web.refresh()

    paper = web.paper(key)
    assert (paper.title, paper.venue, paper.year, paper.tags) == ("Mended", "Auk", None, ["new", "ours"])


def test_notes_come_only_by_choice_and_go_when_it_is_withdrawn(web, library, editor):
    key = library.add_item("Swifts")
    library.add_note(key, "<p>Our aviary <b>disagrees</b> with *this* &lt;claim&gt;.</p>")
    web.run(keys=[key])
    assert not web.hits("aviary")

    web.source.include_notes = True
    configuring.save(web.source, editor)
    assert not web.hits("aviary")
    web.source.refresh_from_db()
    assert web.refresh() == {key: "updated"}
    (hit,) = web.hits("aviary")
    assert hit.is_note and "disagrees with *this* <claim>." in hit.text
    assert web.paper(key).state == Paper.State.NO_FILE

    web.source.include_notes = False
    configuring.save(web.source, editor)
    assert not web.hits("aviary")


@pytest.mark.parametrize("awkward", ["\x00", "\ud800", "%(name)s", "x" * 50_000], ids=["NUL", "half", "%", "long"])
def test_awkward_text_is_stored(web, library, awkward):
    key = library.add_item(f"A{awkward}B", tags=[f"t{awkward}"], DOI=f"10.1000/{awkward}", url="javascript:alert(1)")
    library.attach(key, f"a{storable(awkward)}.txt", about("swifts"))
    library.attach(key, f"b{awkward}.txt", None)

    assert web.run(keys=[key]) == {key: "created attachment_unavailable"}
    assert web.paper(key).url == ""
