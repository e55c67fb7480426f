import contextlib
import json
import logging
import random

import pytest

from sources.connectors.protocol import Item, Known, Query, SourceError, word
from sources.connectors.zotero.web import ZoteroWeb
from tests.support.loopback import Reply, text_reply
from tests.support.pdfs import make_pdf

SWIFTS = make_pdf("Swifts sleep during migration.")


@pytest.fixture
def source(connect, zotero):
    return connect("zotero_web", {"api_key": zotero.key})


@pytest.fixture
def web(zotero):
    connector = ZoteroWeb({"api_key": zotero.key})
    yield connector
    connector.close()


def test_a_key_offers_the_libraries_that_it_can_read(zotero, web):
    zotero.add_group(42, "Bird lab")
    zotero.personal.add_item("Swifts")
    assert web.choices() == {"library": [("users/475", "My Library"), ("groups/42", "Bird lab")]}
    assert "1 item." in web.check()
    zotero.access = {"library": False, "notes": False}
    assert ZoteroWeb(web.settings).choices() == {"library": [("groups/42", "Bird lab")]}
    assert "Pick a group" in ZoteroWeb(web.settings).check()


def test_two_libraries_may_use_the_same_key(connect, zotero, source):
    key = zotero.personal.add_item("Swifts")
    assert zotero.add_group(42, "Bird lab").add_item("Moles") == key
    group = connect("zotero_web", {"api_key": zotero.key, "library": "groups/42"})
    assert source.run(keys=[key]) == group.run(keys=[key]) == {key: "created"}
    assert (source.paper(key).title, group.paper(key).title) == ("Swifts", "Moles")
    assert group.source.items.get().link == f"zotero://select/groups/42/items/{key}"


def test_a_large_library_is_read_in_few_requests_and_an_unchanged_one_in_two(zotero, source):
    for number in range(230):
        zotero.personal.attach(zotero.personal.add_item(f"Paper {number}"), "data.csv", b"1,2")
    assert list(source.run(collection="", follow=True).values()) == ["created"] * 230
    assert {len(children) for children in source.source.items.values_list("children", flat=True)} == {1}
    assert len(zotero.requests) < 20
    source.refresh()
    zotero.requests.clear()
    assert source.refresh() == {}
    assert len(zotero.requests) == 2

    pages = [source.browse(offset=offset, limit=100) for offset in (0, 100, 200)]
    assert [(len(page.items), page.more, page.total) for page in pages] == [(100, True, 230)] * 2 + [(30, False, 230)]


@pytest.mark.parametrize("step", ["format=versions", "/deleted", "itemKey", "/children"])
@pytest.mark.parametrize(
    "reply", [text_reply(503), text_reply(403), text_reply(404), Reply(200, b"<html>Sign in</html>")]
)
def test_a_failed_listing_removes_nothing_and_is_made_up_later(zotero, source, step, reply):
    key = zotero.personal.add_item("Swifts")
    zotero.personal.attach(key, "swifts.pdf", SWIFTS)
    source.run(keys=[key])
    zotero.personal.edit(key, title="Common swifts")
    zotero.fail(reply, matching=step, times=4)

    assert "failed" in (source.refresh().get(key, "").partition(" ")[0], source.job.status)
    assert source.hits("migration")

    zotero.recover()
    assert source.refresh() == {key: "updated"}


@pytest.mark.parametrize("seed", range(3))
def test_a_refresh_names_every_item_that_any_edit_changed(zotero, seed):
    chance, library = random.Random(seed), zotero.personal
    papers = [library.add_item(f"Paper {number}") for number in range(4)]
    web = ZoteroWeb({"api_key": zotero.key}, include_notes=True)

    def any_of(*item_types):
        return chance.choice([key for key, data in library.items.items() if data["itemType"] in item_types])

    edits = [
        lambda: library.attach(any_of("journalArticle"), "a.pdf", chance.randbytes(4)),
        lambda: library.add_note(any_of("journalArticle"), "<p>Note</p>"),
        lambda: library.highlight(any_of("attachment"), "Words"),
        lambda: library.replace_file(any_of("attachment"), chance.randbytes(4)),
        lambda: library.edit(any_of("attachment", "note"), parentItem=any_of("journalArticle")),
        lambda: library.edit(any_of("journalArticle", "attachment", "note", "annotation"), deleted=chance.randrange(2)),
        lambda: library.erase(any_of("attachment", "note", "annotation")),
    ]
    before, known = {entry.key: entry for entry in web.items(papers)}, {}
    for _ in range(12):
        cursor = web.cursor()
        for key, entry in before.items():
            children = entry.attachments + entry.notes if isinstance(entry, Item) else []
            known[key] = Known("", [child.key for child in children], not isinstance(entry, Item))
        for edit in chance.choices(edits, k=2):
            with contextlib.suppress(IndexError):  # nothing of that type yet
                edit()
        after = {entry.key: entry for entry in web.items(papers)}
        assert set(web.changes(cursor, known).keys) >= {key for key in papers if after[key] != before[key]}
        before = after


def test_pages_from_two_versions_of_a_library_are_not_joined(zotero, web):
    keys = [zotero.personal.add_collection(f"Collection {number}") for number in range(150)]
    answer = zotero.answer

    def erasing_between_pages(request):
        if "start=100" in request.target and zotero.personal.collections.pop(keys[-1], None):
            zotero.personal.version += 1
        return answer(request)

    zotero.answer = erasing_between_pages
    assert sorted(collection.key for collection in web.collections()) == keys[:-1]


def test_moves_renames_and_new_parents_are_followed(zotero, source):
    library = zotero.personal
    birds = library.add_collection("Birds")
    wrong, right = library.add_item("Moles", collections=[birds]), library.add_item("Swifts")
    file, alone = library.attach(wrong, "a.pdf", SWIFTS), library.attach(None, "b.pdf", make_pdf("Terns fly farthest."))
    source.run(collection="")

    library.edit(file, parentItem=right)
    assert source.refresh().keys() == {wrong, right}
    assert [hit.title for hit in source.hits("migration")] == ["Swifts"]

    library.edit_collection(birds, name="Mammals")
    assert source.refresh() == {wrong: "updated"}
    assert source.paper(wrong).collections == ["Mammals"]

    library.edit(alone, parentItem=library.add_item("Terns"))
    source.refresh()
    assert [hit.title for hit in source.hits("farthest")] == ["Terns"]


def test_snapshots_are_unzipped_and_downloads_get_their_suffix(zotero, source):
    key = zotero.personal.add_item("Swifts")
    zotero.personal.attach(key, "page.html", b"<html><body><p>Swifts nest under eaves.</p></body></html>")
    zotero.personal.attach(key, "2104.12255", SWIFTS, contentType="application/pdf", linkMode="imported_url")
    zotero.personal.attach(key, "", None, linkMode="linked_url")
    assert source.run(keys=[key]) == {key: "created"}
    assert (source.hits("eaves")[0].filename, source.hits("migration")[0].filename) == ("page.html", "2104.12255.pdf")


def test_the_key_goes_to_zotero_alone_and_into_no_record(zotero, source, caplog):
    caplog.set_level(logging.DEBUG)
    key = zotero.personal.add_item("Swifts")
    zotero.personal.attach(key, "swifts.pdf", SWIFTS)
    zotero.fail(text_reply(403, f"No files for {zotero.key}"), matching="/file")
    assert source.run(keys=[key]) == {key: "failed attachment_unavailable"}
    said = source.message(key)
    assert "may not read swifts.pdf" in said
    source.run(keys=[key])
    zotero.fail(text_reply(403, f"Invalid key {zotero.key}"))
    source.refresh()
    assert "refused the key" in word(source.job.error)
    (download,) = zotero.storage.requests
    urls = [request.target for request in zotero.requests]
    assert zotero.key not in repr(
        [said, source.job.error, caplog.text, urls, str(download.headers), vars(source.source)]
    )


def test_another_persons_key_does_not_empty_the_library(zotero, web):
    with pytest.raises(SourceError, match="not the Zotero library"):
        web.changes("users/9@1", {})


def test_searches_that_pyzotero_or_the_api_would_misread(zotero, web):
    key = zotero.personal.add_item("On hashtags", tags=["-todo"])
    zotero.personal.add_item("Other")
    for query in (Query(text="hashtags"), Query(tag="-todo")):
        assert [item.key for item in web.browse(query).items] == [key]
    assert web.tags() == ["-todo"]


def test_types_that_rename_their_fields(zotero, web):
    key = zotero.personal.add(
        itemType="case",
        caseName="<i>Donoghue</i> v Stevenson",
        dateDecided="26.05.1932",
        creators=[{"creatorType": "editor", "lastName": "Ng"}, {"creatorType": "author", "name": "House of Lords"}],
        extra="DOI: 10.1000/CASE\nCitation Key: snail1932",
    )
    (item,) = web.items([key])
    assert (item.title, item.year, item.doi, item.citation_key) == (
        "Donoghue v Stevenson",
        1932,
        "10.1000/case",
        "snail1932",
    )
    assert item.creators == [{"family": "House of Lords", "given": ""}, {"family": "Ng", "given": "", "role": "editor"}]


def test_recorded_items(zotero, corpus):
    replies = [
        "zotero-api/better-bibtex-synccache.json",
        "copyleft/zotero-api/test-user-get-items-in-collection-dogs.json",
    ]
    recorded = [each["data"] for name in replies for each in json.loads((corpus / "sources" / name).read_text())]
    for data in recorded:
        zotero.personal.add(**data)
    web = ZoteroWeb({"api_key": zotero.key}, include_notes=True)
    items = {item.key: item for item in web.items(list(web.keys("")))}
    assert len(items) == sum("parentItem" not in data for data in recorded) > 49
    assert sum(len(item.notes) for item in items.values()) >= 48
    assert (items["VR82JUX8"].year, items["VR82JUX8"].creators[0]["family"]) == (2002, "Kealy")
