import pytest

from citedrag.providers.models import Profile
from runs.graph import cited
from sources.models import Paper
from tests.support.pages import HTMX, MARKUP, answered, html, texts, url
from tests.support.run_steps import Attempt, fresh, queued, run_in, team_profile

ANSWER = "Bees dance [1]. They dance for 9 hours [1]. Wasps envy them."


@pytest.fixture(autouse=True)
def signed_in(client, viewer):
    client.force_login(viewer)


@pytest.fixture
def sentence(workspace):
    paper = Paper.objects.create(workspace=workspace, title="On bees", year=2020, creators=[{"family": "Lee"}])
    place = {"paper_id": str(paper.pk), "title": paper.title, "passage_id": 1, "sentence": 0, "page_label": "1043"}
    return place | {"number": 1, "quote": "Bees *dance* [7]."}


def shown(client, run):
    return html(client.get(url("runs:turn", run.pk), headers=HTMX))


def claim(text, verdict, reason, citations, detail=""):
    start = ANSWER.index(text)
    keys = ("text", "start", "end", "verdict", "reason", "citations", "detail")
    return dict(zip(keys, (text, start, start + len(text), verdict, reason, citations, detail), strict=True))


def test_quotations_are_labelled_and_exact(client, workspace, viewer, sentence):
    turn = shown(client, answered(workspace, viewer, **cited.quote([sentence])))
    assert "Quotations from the papers" in turn.text_content()
    assert texts(turn, "//blockquote")[0].startswith("Bees *dance* [7]. 1")
    assert not turn.find_class("verdict")
    assert turn.xpath("//@data-copy") == ["> Bees *dance* [7]. [1]\n\n[1] Lee 2020. On bees. p. 1043."]


def test_verdicts_come_in_words_with_reason_and_source(client, workspace, viewer, sentence):
    claims = [
        claim("Bees dance [1].", "supported", "judged", [1]),
        claim("They dance for 9 hours [1].", "doubtful", "number", [1], "9"),
        claim("Wasps envy them.", "uncited", "no_citation", []),
    ]
    state = {"answer": ANSWER, "claims": claims, "citations": [sentence], "notices": [{"code": "judge_failed"}]}
    turn = shown(client, answered(workspace, viewer, **state, model="small"))
    marks = turn.find_class("verdict")
    assert [mark.text for mark in marks] == ["Supported", "Doubtful", "Uncited"]
    detail = turn.get_element_by_id(marks[1].get("href")[1:]).text_content()
    assert "does not give the number 9" in detail and sentence["quote"] in detail
    assert "only local checks ran" in turn.text_content()
    assert texts(turn, "//*[contains(@class, 'written-by')]") == ["small 0 tokens"]
    copied = turn.xpath("//@data-copy")[0]
    assert copied.startswith("Bees dance [1]. They dance for 9 hours [1]. [Doubtful] Wasps envy them. [Uncited]")


def test_not_found_gives_counts_and_keeps_the_nearest_apart(client, workspace, viewer, sentence):
    notices = [{"code": "not_found", "searched": 12, "without_text": 2}]
    state = {"answer": "", "citations": [], "outcome": "not_found", "notices": notices, "nearest": [sentence]}
    turn = shown(client, answered(workspace, viewer, **state))
    assert "12 papers were searched. 2 more have no readable text." in texts(turn, "//*[@class='not-found']")[0]
    assert texts(turn, "//*[@class='nearest']//blockquote") == [sentence["quote"]]
    assert not turn.find_class("answer")


@pytest.mark.parametrize(
    ("change", "mark"),
    [
        (lambda run: Paper.objects.update(retracted=True), "Retracted"),
        (lambda run: Paper.objects.all().delete(), "Removed from the library"),
        (lambda run: run.citations.update(is_note=True), "Team’s note"),
    ],
)
def test_old_answers_show_what_became_of_their_sources(client, workspace, viewer, sentence, change, mark):
    run = answered(workspace, viewer, **cited.quote([sentence]))
    assert mark not in shown(client, run).text_content()
    change(run)
    turn = shown(client, run)
    assert mark in turn.find_class("answer")[0].text_content()
    assert mark in turn.find_class("sources")[0].text_content()
    assert mark in turn.xpath("//@data-copy")[0]


def test_markup_from_anyone_stays_text(client, workspace, viewer, sentence):
    Paper.objects.update(title=MARKUP, creators=[{"family": MARKUP}])
    marked = sentence | {"quote": MARKUP, "page_label": MARKUP}
    claims = [claim("Bees dance [1].", "doubtful", "judged_unsupported", [1], MARKUP)]
    state = {"answer": f"{ANSWER} {MARKUP}", "claims": claims, "citations": [marked], "nearest": [marked]}
    turn = shown(client, answered(workspace, viewer, MARKUP, **state, model=MARKUP))
    assert not turn.xpath("//img | //b")
    assert turn.text_content().count(MARKUP) > 5


@pytest.mark.parametrize(
    ("status", "buttons"),
    [
        ("queued", ["Cancel"]),
        ("running", ["Cancel"]),
        ("interrupted", ["Continue", "Cancel"]),
        ("cancelled", ["Ask again"]),
        ("failed", ["Ask again"]),
    ],
)
def test_an_uncommitted_run_shows_no_answer_and_offers_its_next_step(client, workspace, viewer, status, buttons):
    turn = shown(client, run_in(status, workspace, viewer))
    assert texts(turn, "//button") == buttons
    assert not turn.find_class("answer")


def test_the_state_check_is_empty_until_something_changes(client, workspace, viewer):
    [address] = shown(client, queued(workspace, viewer)).xpath("//@data-state-url")
    attempt = Attempt()
    assert client.get(address, headers=HTMX).status_code == 204
    attempt.lose()
    assert html(client.get(address, headers=HTMX)).xpath("//@data-attempt") == ["2"]


def test_continue_needs_the_person_to_have_seen_where_the_text_goes(client, workspace, viewer):
    team_profile()
    run = run_in("interrupted", workspace, viewer)
    [seen] = shown(client, run).xpath("//input[@name='destination']/@value")
    Profile.objects.update(base_url="http://elsewhere.invalid/v1")
    turn = html(client.post(url("runs:continue", run.pk), {"destination": seen}, headers=HTMX))
    assert fresh(run).status == "interrupted"
    assert "elsewhere.invalid" in turn.text_content()
    client.post(url("runs:continue", run.pk), {"destination": turn.xpath("//input[@name='destination']/@value")})
    assert fresh(run).status == "queued"


def test_a_rating_is_set_and_taken_back(client, workspace, viewer):
    run = answered(workspace, viewer)
    form = html(client.post(url("runs:rate", run.pk), {"rating": "-1"}, headers=HTMX))
    assert fresh(run).rating == -1
    client.post(url("runs:rate", run.pk), {"rating": form.xpath("//*[@aria-pressed='true']/@value")})
    assert fresh(run).rating is None


def test_the_trace_lists_steps_queries_passages_and_timings(client, workspace, viewer, sentence):
    queued(workspace, viewer)
    attempt = Attempt()
    attempt.events.add("trace", {"step": "search", "query": "bee dances"})
    attempt.events.add("evidence", {"passages": [sentence]})
    steps = texts(html(client.get(url("runs:trace", attempt.commit().pk))), "//ol/li")
    assert [step.split(" s ", 1)[1] for step in steps] == [
        "Started",
        "Searching the papers “bee dances”",
        "Evidence found On bees, p. 1043 Bees *dance* [7].",
        "Completed",
    ]
