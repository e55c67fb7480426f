import pytest

from citedrag.providers.models import Profile
from runs.models import Run
from sources.models import Paper
from tests.support.pages import HTMX, answered, html, texts, url
from tests.support.run_steps import run_in, team_profile


@pytest.fixture(autouse=True)
def signed_in(client, viewer):
    client.force_login(viewer)


@pytest.fixture
def paper(workspace):
    return Paper.objects.create(workspace=workspace, title="Bees", tags=["insects"], collections=["Reading"], year=2020)


def send(client, **fields):
    return client.post(url("runs:ask"), {"client_request_id": "one", "question": "Why?"} | fields, headers=HTMX)


def test_an_empty_workspace_offers_upload_and_samples_to_editors_only(client, editor):
    assert "can add some" in client.get(url("runs:ask")).text
    client.force_login(editor)
    empty = html(client.get(url("runs:ask"))).find_class("empty")[0]
    assert empty.xpath(".//a/@href | .//form/@action") == [url("imports:samples"), url("imports:add")]


def test_the_box_says_where_text_will_go(client, paper):
    assert "Nothing is sent" in texts(html(client.get(url("runs:ask"))), "//*[@id='destination']")[0]
    team_profile()
    page = html(client.get(url("runs:ask")))
    assert "go to model.invalid" in texts(page, "//*[@id='destination']")[0]
    assert texts(page, "//select[@name='profile']/option") == ["Team", "Quotations only"]


def test_mode_profile_and_filters_reach_the_run(client, paper):
    fields = {"mode": "table", "profile": "quotes", "paper_ids": str(paper.pk), "tags": "insects", "collections": ""}
    response = send(client, **fields, authors="Lee； Diaz;", year_from="2001", year_to="")
    run = Run.objects.get()
    assert str(run.session_id) in response["HX-Redirect"]
    assert (run.mode, run.provider_profile_id) == ("table", "quotes")
    expected = {"paper_ids": [str(paper.pk)], "tags": ["insects"], "authors": ["Lee", "Diaz"], "year_from": 2001}
    assert run.filters == expected


def test_the_same_form_sent_twice_is_one_run(client):
    assert send(client)["HX-Redirect"] == send(client)["HX-Redirect"]
    assert Run.objects.count() == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"question": " \x00 "}, "Type a question"),
        ({"year_from": "last year"}, "years are numbers"),
        ({"session_id": "nonsense"}, "does not exist"),
        ({"profile": "gone"}, "Pick another model"),
    ],
)
def test_a_bad_form_is_refused_with_its_cause(client, fields, cause):
    assert cause in send(client, **fields).text
    assert not Run.objects.exists()


def test_a_follow_up_keeps_the_scope_and_a_choice_of_quotations_only(client, workspace, viewer, paper):
    team_profile()
    filters = {"paper_ids": [str(paper.pk)], "tags": ["insects", "bees"], "year_to": 2021}
    run = run_in("completed", workspace, viewer, filters=filters, provider_profile_id="quotes")
    form = html(client.get(run.session.get_absolute_url())).get_element_by_id("composer")
    form.fields["question"] = "And wasps?"
    sent = {}
    for name, value in form.form_values():
        sent.setdefault(name, []).append(value)
    send(client, **sent)
    follow_up = run.session.runs.last()
    assert (follow_up.question, follow_up.provider_profile_id) == ("And wasps?", "quotes")
    assert follow_up.filters | {"tags": sorted(follow_up.filters["tags"])} == filters | {"tags": ["bees", "insects"]}


def test_ask_about_these_takes_every_matching_paper(client, workspace, paper):
    Paper.objects.create(workspace=workspace, title="Wasps")
    page = html(client.post(url("runs:ask_about"), {"all_matching": "1", "query": "tags=insects"}))
    assert page.xpath("//input[@name='paper_ids'][@checked]/@value") == [str(paper.pk)]
    assert client.post(url("runs:ask_about"), {"all_matching": "1", "query": "tags=none"}).status_code == 404


def test_ask_again_adds_one_turn_however_often_it_is_clicked(client, workspace, viewer):
    run = answered(workspace, viewer)
    for _ in range(2):
        client.post(url("runs:again", run.pk), {"client_request_id": "again"})
    assert [each.question for each in run.session.runs.all()] == [run.question] * 2


def test_ask_again_sends_nothing_to_a_new_address_unseen(client, workspace, viewer, paper):
    team_profile()
    run = answered(workspace, viewer)
    Profile.objects.update(base_url="http://elsewhere.invalid/v1")
    page = html(client.post(url("runs:again", run.pk), {"client_request_id": "again"}))
    assert Run.objects.count() == 1
    assert texts(page, "//textarea") == [run.question]
    assert "elsewhere.invalid" in texts(page, "//*[@id='destination']")[0]
