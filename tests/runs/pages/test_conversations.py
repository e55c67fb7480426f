import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.models import Session
from sources.models import Paper
from tests.support.pages import MARKUP, answered, html, texts, url

TITLES = "//*[@id='sessions']//li/a"


@pytest.fixture(autouse=True)
def signed_in(client, viewer):
    client.force_login(viewer)


def test_search_looks_in_titles_questions_and_answers_that_the_member_may_see(client, workspace, viewer, editor):
    first = answered(workspace, viewer, "Do bees dance?")
    answered(workspace, viewer, "And hornets?", first.session_id, answer="Hornets hum.")
    answered(workspace, viewer, "Do ants sing?")
    answered(workspace, editor, "Do hornets hum in private?")
    for query in ("hornets", "HUM bees", "hum\x00"):
        assert texts(html(client.get(url("runs:conversations"), {"q": query})), TITLES) == ["Do bees dance?"]


def test_a_conversation_is_private_until_shared_and_then_read_only(client, workspace, viewer, editor):
    session = answered(workspace, editor).session
    assert client.get(session.get_absolute_url()).status_code == 404
    client.force_login(editor)
    client.post(url("runs:share", session.pk), {"shared": "1"})
    client.force_login(viewer)
    page = html(client.get(session.get_absolute_url()))
    assert texts(page, "//h2") == ["Do bees dance?"]
    assert not page.xpath("//*[@id='composer'] | //*[@class='rating']")
    assert texts(html(client.get(url("runs:conversations"), {"show": "mine"})), TITLES) == []
    for action in ("rename", "share", "delete"):
        assert client.post(url(f"runs:{action}", session.pk), {"title": "Mine"}).status_code == 403


def test_rename_and_delete(client, workspace, viewer):
    session = answered(workspace, viewer).session
    page = html(client.post(url("runs:rename", session.pk), {"title": MARKUP}, follow=True))
    assert texts(page, "//h1") == [MARKUP]
    assert "No conversations yet" in client.post(url("runs:delete", session.pk), follow=True).text
    assert not Session.objects.exists()


def test_a_long_conversation_is_paged_and_a_link_finds_its_turn(client, workspace, viewer):
    first = answered(workspace, viewer, "Question 0")
    for number in range(1, 12):
        answered(workspace, viewer, f"Question {number}", first.session_id)
    assert texts(html(client.get(first.session.get_absolute_url())), "//h2")[::9] == ["Question 2", "Question 11"]
    assert texts(html(client.get(url("runs:turn", first.pk), follow=True)), "//h2") == ["Question 0", "Question 1"]


def test_query_counts_do_not_grow(client, workspace, viewer, editor):
    def add(session_id=None, user=viewer):
        paper = Paper.objects.create(workspace=workspace, title="Bees", tags=["insects"])
        cited = [{"number": 1, "quote": "Bees dance.", "paper_id": str(paper.pk)}]
        nearest = [cited[0] | {"passage_id": 1, "sentence": 0}]
        return answered(workspace, user, session_id=session_id, citations=cited, nearest=nearest)

    def counts():
        found = []
        for address in (url("runs:ask"), url("runs:conversations"), session.get_absolute_url()):
            with CaptureQueriesContext(connection) as queries:
                html(client.get(address))
            found.append(len(queries))
        return found

    session = add().session
    before = counts()
    for _ in range(4):
        add(session.pk)
        add(user=editor)
    Session.objects.update(shared=True)
    assert counts() == before
