import pytest

from sources import papers
from sources.models import Document
from sources.search import indexing
from tests.support import queue
from tests.support.pages import DANCE, HTMX, answered, bee_pdf, citation_of, html, texts, upload, url

pytestmark = pytest.mark.usefixtures("models_dir")
MARKS = "//*[@class='marks']/rect"


@pytest.fixture
def cite(client, workspace, editor):
    client.force_login(editor)

    def cited(filename, content):
        document = upload(workspace, editor, filename, content)
        run = answered(workspace, editor, citations=[citation_of(document, DANCE)])
        return document, lambda **query: html(client.get(url("runs:citation", run.pk, 1), query, headers=HTMX))

    return cited


def test_a_citation_opens_its_sheet_under_the_printed_number(cite):
    document, opened = cite("bees.pdf", bee_pdf())
    assert opened().xpath("//img/@src") == [url("library:page_image", document.pk, 2)]
    assert opened().xpath("//input[@name='go']/@value") == ["1042"]
    assert len(opened().xpath(MARKS)) == 1
    assert not opened(page=3).xpath(MARKS)
    assert texts(opened(view="text"), "//mark") == [DANCE]


def test_a_citation_into_a_long_text_outlives_a_reindex(cite, workspace, editor):
    chapters = "".join(f"# Part {number}\n\nHive {number} was weighed at dawn.\n\n" for number in range(60))
    document, opened = cite("bees.md", f"{chapters}# Dances\n\nBees dance. {DANCE}".encode())
    assert texts(opened(), "//mark") == [DANCE]
    papers.reindex(workspace, editor, [document.paper_id])
    queue.drain("imports")
    assert not document.passages.exists()
    assert "Bees dance." in opened().text_content()
    assert texts(opened(), "//mark") == [DANCE]
    assert not opened().find_class("notice")


def test_a_replaced_file_still_shows_the_highlight_and_says_so(cite):
    document, opened = cite("bees.pdf", bee_pdf())
    indexing.deactivate([document])
    Document.objects.update(status="retired")
    assert len(opened().xpath(MARKS)) == 1
    assert "has since been replaced" in opened().text_content()


def test_a_removed_paper_leaves_the_quotation(cite, workspace, editor):
    document, opened = cite("bees.pdf", bee_pdf())
    papers.remove(workspace, editor, [document.paper_id])
    assert texts(opened(), "//mark") == [DANCE]
    assert "p. 1042 Removed from the library" in texts(opened(), "//header")[0]


def test_a_paper_lists_only_citing_answers_that_the_member_may_read(cite, client, viewer):
    document, _opened = cite("bees.txt", DANCE.encode())
    assert texts(html(client.get(url("runs:citing", document.paper_id))), "//li/a") == ["Do bees dance?"]
    client.force_login(viewer)
    assert texts(html(client.get(url("runs:citing", document.paper_id))), "//li/a") == []
