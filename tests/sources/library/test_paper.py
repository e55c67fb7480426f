import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from sources.models import Document, Paper, Source, SourceItem
from sources.search.models import Passage
from tests.support import queue
from tests.support.pages import DANCE, html, texts, url

CREATORS = [{"family": "Food, Farm and Fish Agency", "given": ""}, {"family": "Lee", "given": "Ada", "role": "editor"}]


@pytest.fixture
def paper(client, workspace, editor):
    client.force_login(editor)
    return Paper.objects.create(workspace=workspace, title="Bees", abstract="One.\nTwo.", creators=CREATORS, tags=["a"])


def edit(client, paper, **changes):
    form = html(client.get(url("library:edit", paper.pk))).xpath("//main//form")[0]
    as_a_browser_sends = {name: value.lstrip("\n").replace("\n", "\r\n") for name, value in form.form_values()}
    response = client.post(url("library:edit", paper.pk), as_a_browser_sends | changes)
    paper.refresh_from_db()
    return response


def test_only_what_was_changed_counts_as_edited(client, paper):
    edit(client, paper, year="1999")
    assert (paper.year, paper.edited_fields) == (1999, ["year"])


def test_adding_an_author_leaves_the_others_as_they_were(client, paper):
    edit(client, paper, creators="Food, Farm and Fish Agency\r\nLee, Ada\r\n\r\n王，小明")
    assert paper.creators == [*CREATORS, {"family": "王", "given": "小明"}]


def test_a_refused_edit_keeps_what_was_typed(client, paper):
    page = html(edit(client, paper, title="Wasps", doi="not a doi"))
    assert "not a valid DOI" in texts(page, "//*[@role='alert']")[0]
    assert page.xpath("//input[@name='title']/@value") == ["Wasps"]
    assert paper.title == "Bees"


def test_the_page_shows_unread_pages_notes_and_the_way_to_zotero(client, workspace, paper):
    owned = {"workspace": workspace, "paper": paper}
    labels = [str(number) for number in range(101, 107)]
    Document.objects.create(**owned, filename="a.pdf", page_labels=labels, page_count=6, unread_pages=[1, 3, 4, 5])
    note = Document.objects.create(**owned, filename="Note", is_note=True)
    Passage.objects.create(workspace=workspace, document=note, position=0, text="We could not repeat this.")
    source = Source.objects.create(workspace=workspace, kind="zotero_web", name="Group")
    SourceItem.objects.create(source=source, key="K", paper=paper, link="zotero://select/library/items/K")
    page = html(client.get(url("library:paper", paper.pk)))
    assert "not searched: 101, 103–105" in page.text_content()
    assert texts(page, "//section[h2='The team’s notes']//p") == ["We could not repeat this."]
    assert page.xpath("//a[.='Open in Zotero']/@href") == ["zotero://select/library/items/K"]


def test_attaching_a_file_makes_a_paper_searchable(client, paper, models_dir):
    client.post(url("library:attach", paper.pk), {"files": SimpleUploadedFile("bees.txt", DANCE.encode())})
    queue.drain("imports")
    page = html(client.get(url("library:paper", paper.pk)))
    assert "Searchable" in page.text_content()
    assert texts(page, "//section[h2='Documents']//li/a") == ["bees.txt"]


def test_a_chinese_name_is_shown_family_name_first(client, paper):
    Paper.objects.update(creators=[{"family": "李", "given": "根"}, {"family": "Lee", "given": "Ada"}])
    assert "李根, Ada Lee" in " ".join(html(client.get(url("library:paper", paper.pk))).text_content().split())
