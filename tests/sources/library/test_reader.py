import io

import pytest
from asgiref.sync import async_to_sync
from PIL import Image

from citedrag.workspaces.models import Membership, Role, Workspace
from sources import files
from sources.library.sheets import line_end
from tests.support.pages import DANCE, bee_pdf, citation_of, html, texts, upload, url

pytestmark = pytest.mark.usefixtures("models_dir")


@pytest.fixture
def document(client, workspace, editor):
    client.force_login(editor)
    return upload(workspace, editor, "蜜蜂 bees.pdf", bee_pdf())


def body_of(response):
    async def read():
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(read)()


def test_a_page_is_found_by_its_printed_number_or_its_sheet(client, document):
    for query, sheet in [({"go": "1043"}, 3), ({"go": "2"}, 2), ({"page": "99"}, 3), ({"page": "-1", "go": "x"}, 1)]:
        page = html(client.get(url("library:document", document.pk), query))
        assert page.xpath("//main//img/@src") == [url("library:page_image", document.pk, sheet)]


def test_the_highlight_lies_on_ink_and_under_its_own_words(client, document):
    passage = document.passages.get(text__contains=DANCE)
    page = html(client.get(url("library:passage", passage.pk), {"s": citation_of(document, DANCE)["sentence"]}))
    x, y, width, height = (float(page.xpath(f"//rect/@{name}")[0]) for name in ("x", "y", "width", "height"))
    assert texts(page, f"//text[@y > {y} and @y < {y + height}]") == [DANCE]
    image = Image.open(io.BytesIO(client.get(page.xpath("//main//img/@src")[0]).content)).convert("L")
    scale = image.width / 1000

    def darkest(top):
        return image.crop([side * scale for side in (x, top, x + width, top + height)]).getextrema()[0]

    assert darkest(y) < 100 and darkest(y + 2 * height) > 200


@pytest.mark.parametrize(
    ("last", "following", "copied"),
    [("neighbor-", "hoods", "neighborhoods"), ("black-", "box", "black-box"), ("a", "b", "a b"), ("语", "言", "语言")],
)
def test_lines_join_as_the_indexed_text_does(last, following, copied):
    assert line_end(last, following, "neighborhoods and a black-box") + following == copied


def test_a_pdf_opens_in_the_browser_but_html_only_downloads(client, workspace, editor, document):
    response = client.get(url("library:original", document.pk))
    assert (response["Content-Type"], body_of(response)) == ("application/pdf", bee_pdf())
    web_page = upload(workspace, editor, "bees.html", f"<html><body><p>{DANCE}</p></body></html>".encode())
    response = client.get(url("library:original", web_page.pk))
    assert DANCE.encode() in body_of(response)
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"].startswith("attachment")


def test_a_lost_file_leaves_the_text_readable(client, workspace, editor):
    client.force_login(editor)
    document = upload(workspace, editor, "lost.pdf", bee_pdf() + b"\n")
    files.local_path(document.sha256).unlink()
    assert DANCE in html(client.get(url("library:document", document.pk), {"page": 2})).text_content()
    assert "Add it again" in client.get(url("library:original", document.pk)).text


def test_nothing_is_reached_through_another_workspace(client, editor, document):
    Membership.objects.create(workspace=Workspace.objects.create(slug="b", name="B"), user=editor, role=Role.OWNER)
    for address in (
        url("library:document", document.pk),
        url("library:original", document.pk),
        url("library:page_image", document.pk, 1),
        url("library:passage", document.passages.first().pk),
        url("library:paper", document.paper_id),
    ):
        assert client.get(address.replace("/lab/", "/b/")).status_code == 404
