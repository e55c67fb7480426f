from sources import papers
from sources.imports import configuring
from tests.sources.imports.steps import about, found, upload
from tests.support.zotero_standin import ZoteroStandin


def test_a_file_from_two_sources_is_one_paper_and_stays_while_either_has_it(web, library, folder, root, workspace):
    (root / "a.txt").write_bytes(about("swifts"))
    (root / "other.txt").write_bytes(about("terns"))
    folder.run(keys=["a.txt"])
    key = library.add_item("Swifts of the north")
    library.attach(key, "b.txt", about("swifts"))

    assert web.run(keys=[key]) == {key: "updated"}
    assert workspace.papers.get().title == "Swifts of the north"
    library.trash(key)
    web.refresh()
    assert len(found(workspace, "swifts")) == 1
    (root / "a.txt").unlink()
    folder.refresh()
    assert not found(workspace, "swifts") and workspace.papers.get().state == "removed_at_source"


def test_two_libraries_may_share_a_key_and_a_shared_doi_is_one_paper(connect, web, zotero, workspace):
    group = zotero.add_group(7, "Lab")
    other = connect("zotero_web", {"api_key": ZoteroStandin.key, "library": "groups/7"})
    assert (key := zotero.personal.add_item("Swifts")) == group.add_item("Terns")
    shared = zotero.personal.add_item("Geese", DOI="10.1000/GEESE", tags=["mine"])
    group.add_item("Geese.", DOI="https://doi.org/10.1000/geese", tags=["ours"])
    web.run(collection="")
    other.run(collection="")

    assert (web.paper(key).title, other.paper(key).title) == ("Swifts", "Terns")
    assert workspace.papers.count() == 3 and web.paper(shared).tags == ["mine", "ours"]


def test_papers_that_only_share_a_supplement_stay_apart(web, library, workspace):
    for title, doi in (("Swifts", "10.1000/a"), ("Terns", "10.1000/b"), ("Geese", "")):
        key = library.add_item(title, DOI=doi)
        library.attach(key, "checklist.txt", about("checklists"))
        assert web.run(keys=[key]) == {key: "created"}

    assert list(workspace.papers.values_list("state", flat=True)) == ["searchable"] * 3


def test_two_papers_merge_when_they_turn_out_to_be_one(web, library, workspace, editor):
    upload(workspace, editor, {"a.txt": about("swifts")})
    papers.edit(workspace, editor, workspace.papers.get(), venue="Ibis")
    key = library.add_item("Swifts")
    web.run(keys=[key])
    library.attach(key, "a.txt", about("swifts"))

    assert web.refresh() == {key: "updated"}
    paper = workspace.papers.get()
    assert (paper.title, paper.venue, paper.source_items.count()) == ("Swifts", "Ibis", 2)
    assert [hit.paper_id for hit in found(workspace, "swifts")] == [str(paper.pk)]


def test_a_corrected_doi_splits_them_again(web, library, workspace):
    first, second = (library.add_item("Swifts", DOI="10.1000/a") for _ in range(2))
    library.attach(first, "a.txt", about("swifts"))
    library.attach(second, "b.txt", about("terns"))
    web.run(collection="")
    assert workspace.papers.count() == 1
    library.edit(second, title="Terns", DOI="10.1000/b")
    web.refresh()

    assert [hit.title for hit in web.hits("terns")] == ["Terns"]
    assert [hit.title for hit in web.hits("swifts")] == ["Swifts"]


def test_workspaces_share_no_paper(workspace, editor, models_dir):
    other = type(workspace).objects.create(slug="other", name="Other")

    assert upload(workspace, editor, {"a.txt": about("swifts")}) == {"a.txt": "created"}
    assert upload(other, editor, {"a.txt": about("swifts")}) == {"a.txt": "created"}


def test_disconnecting_keeps_or_removes_only_its_own_papers(web, library, folder, root, workspace, editor):
    for word in ("swifts", "terns"):
        (root / f"{word}.txt").write_bytes(about(word))
    folder.run(collection="")
    library.attach(library.add_item("Swifts"), "a.txt", about("swifts"))
    web.run(collection="")

    configuring.disconnect(web.source, editor, remove_papers=False)
    configuring.disconnect(folder.source, editor, remove_papers=True)

    assert workspace.papers.get().title == "Swifts"
    assert found(workspace, "swifts") and not found(workspace, "terns")
    assert list(workspace.sources.values_list("kind", flat=True)) == ["upload"]
