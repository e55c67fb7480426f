import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from citedrag.workspaces.models import Workspace
from sources.models import ImportJob, Paper, Source, SourceItem
from tests.support.pages import MARKUP, html, texts, url

PARAMETERS = ["q", "sort", "page", "state", "source", "tags", "authors", "year_from", "paper_ids", "item_types"]


@pytest.fixture(autouse=True)
def library(client, workspace, editor):
    client.force_login(editor)
    rows = [
        {"title": "bees", "authors": "Lee, Ada", "year": 2020, "tags": ["insects"], "state": "searchable"},
        {"title": "Crows", "authors": "Diaz, Bo", "year": 2001, "collections": ["Birds"], "retracted": True},
        {"title": "Ants 100%", "tags": ["insects"], "state": "failed", "item_type": "bookSection"},
    ]
    return [Paper.objects.create(workspace=workspace, **row) for row in rows]


def titles(client, **query):
    return texts(html(client.get(url("library:papers"), query)), "//a[@class='paper-title']")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["Ants 100%", "Crows", "bees"]),
        ({"sort": "title"}, ["Ants 100%", "bees", "Crows"]),
        ({"sort": "-year"}, ["bees", "Crows", "Ants 100%"]),
        ({"sort": "authors"}, ["Crows", "bees", "Ants 100%"]),
        ({"q": "ada BEES"}, ["bees"]),
        ({"q": "%"}, ["Ants 100%"]),
        ({"tags": "insects", "year_from": "2010"}, ["bees"]),
        ({"collections": "Birds"}, ["Crows"]),
        ({"authors": "Bo Diaz"}, ["Crows"]),
        ({"item_types": "bookSection"}, ["Ants 100%"]),
        ({"state": "retracted"}, ["Crows"]),
        ({"state": "failed"}, ["Ants 100%"]),
    ],
)
def test_search_filters_and_sorting(client, query, expected):
    assert titles(client, **query) == expected


def test_filter_by_source(client, workspace, library):
    source = Source.objects.create(workspace=workspace, kind="upload", name="Uploads")
    for key in "ab":
        SourceItem.objects.create(source=source, key=key, paper=library[1])
    assert titles(client, source=source.pk) == ["Crows"]


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(PARAMETERS), st.text(max_size=8) | st.integers().map(str), max_size=3))
def test_any_address_gives_a_page_or_a_refusal(client, query):
    assert client.get(url("library:papers"), query).status_code in (200, 400)


def test_bulk_tagging_reaches_every_matching_paper_and_returns_to_the_same_view(client):
    form = {"all_matching": "1", "query": "tags=insects", "tag": "small"}
    assert client.post(url("library:tag"), form).url.endswith("?tags=insects")
    assert titles(client, tags="small") == ["Ants 100%", "bees"]
    client.post(url("library:tag"), form | {"query": "q=ants", "untag": ""})
    assert titles(client, tags="small") == ["bees"]


def test_removal_takes_only_the_ticked_papers_of_this_workspace(client, library):
    foreign = Paper.objects.create(workspace=Workspace.objects.create(slug="other", name="Other"), title="Theirs")
    assert "No paper is selected" in client.post(url("library:remove")).text
    response = client.post(url("library:remove"), {"paper_ids": [library[0].pk, foreign.pk]}, follow=True)
    assert "Removed 1 paper." in response.text
    assert {paper.title for paper in Paper.objects.all()} == {"Crows", "Ants 100%", "Theirs"}


def test_reindexing_leads_to_its_progress(client, library):
    response = client.post(url("library:reindex"), {"paper_ids": library[0].pk})
    assert response.url == url("imports:job", ImportJob.objects.get().pk)


def test_every_export_button_downloads_the_selection(client, library):
    buttons = html(client.get(url("library:papers"))).xpath("//button[@name='format']")
    assert len(buttons) >= 3
    for button in buttons:
        exported = client.post(button.get("formaction"), {"paper_ids": library[1].pk, "format": button.get("value")})
        assert "Crows" in exported.text and "Ants" not in exported.text


def test_a_viewer_is_neither_offered_nor_allowed_changes(client, viewer, library):
    client.force_login(viewer)
    assert "Re-index" not in client.get(url("library:papers")).text
    for action in ("tag", "reindex", "remove"):
        assert client.post(url(f"library:{action}"), {"paper_ids": library[0].pk, "tag": "x"}).status_code == 403


def test_markup_stays_text(client, library):
    Paper.objects.update(title=MARKUP, venue=MARKUP, abstract=MARKUP, tags=[MARKUP], creators=[{"family": MARKUP}])
    for address in (url("library:papers"), url("library:paper", library[0].pk), url("library:edit", library[0].pk)):
        page = html(client.get(address, {"q": MARKUP}))
        assert MARKUP in page.text_content()
        assert not page.xpath("//main//img | //main//b")


def test_the_query_count_does_not_grow(client, workspace):
    def count():
        with CaptureQueriesContext(connection) as queries:
            titles(client)
        return len(queries)

    before = count()
    Paper.objects.bulk_create(Paper(workspace=workspace, title=str(each), tags=[str(each)]) for each in range(120))
    assert count() == before
    assert len(titles(client, page=3)) == 23
