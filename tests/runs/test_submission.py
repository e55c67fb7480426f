import uuid
from dataclasses import replace

import pytest
from django_q.models import OrmQ

from citedrag.dispatch.models import Task
from citedrag.providers import budgets, keys
from citedrag.providers.models import RunKey
from citedrag.workspaces.models import Membership, Workspace
from runs import conversations
from runs.models import Run, Session
from runs.submission import Submission, submit
from tests.support.run_steps import queued, race, refusal_of, run_in, team_profile

QUESTION = Submission("id-1", "Do bees dance?")


def row_counts():
    return [model.objects.count() for model in (Session, Run, Task, OrmQ)]


def test_a_repeat_returns_the_run_and_opens_no_second_conversation(workspace, viewer):
    run, created = submit(workspace, viewer, QUESTION)
    again, created_again = submit(workspace, viewer, replace(QUESTION, question="  Do bees dance?\n"))
    assert (created, created_again, again) == (True, False, run)
    assert row_counts() == [1, 1, 1, 1]
    assert (run.status, run.task.status, run.session.title) == ("queued", "PENDING", "Do bees dance?")


@pytest.mark.parametrize(
    "change",
    [
        {"question": "Do wasps dance?"},
        {"session_id": uuid.uuid4()},
        {"mode": "research"},
        {"provider_profile_id": "quotes"},
        {"provider": {"model": "large"}},
        {"provider": {"temperature": 0}},
        {"filters": {"year_from": 2020}},
    ],
)
def test_the_same_id_with_other_content_conflicts(workspace, viewer, change):
    team_profile()
    submit(workspace, viewer, QUESTION)
    assert refusal_of(submit, workspace, viewer, replace(QUESTION, **change)).status == 409
    assert row_counts() == [1, 1, 1, 1]


def test_the_fingerprint_holds_neither_the_key_nor_what_the_server_resolved(workspace, viewer):
    profile = team_profile()
    run, _ = submit(workspace, viewer, replace(QUESTION, provider={"api_key": "first"}))
    profile.delete()
    assert submit(workspace, viewer, replace(QUESTION, provider={"api_key": "second"})) == (run, False)
    assert keys.take(run.id) == "first"


def test_an_id_belongs_to_one_user_in_one_workspace(workspace, viewer, editor):
    other = Workspace.objects.create(slug="other", name="Other")
    Membership.objects.create(workspace=other, user=viewer)
    assert all(submit(*pair, QUESTION)[1] for pair in [(workspace, viewer), (workspace, editor), (other, viewer)])


@pytest.mark.django_db(transaction=True)
def test_racing_copies_make_one_run(workspace, viewer):
    results = race(*[lambda: submit(workspace, viewer, QUESTION)] * 8)
    assert sorted(created for _, created in results) == [False] * 7 + [True]
    assert row_counts() == [1, 1, 1, 1]


@pytest.mark.django_db(transaction=True)
def test_of_racing_questions_in_one_conversation_one_is_accepted(workspace, viewer):
    session_id = run_in("cancelled", workspace, viewer).session_id
    results = race(*[lambda: queued(workspace, viewer, session_id=session_id)] * 6)
    assert sorted(getattr(each, "code", "accepted") for each in results) == ["accepted"] + ["session_busy"] * 5


@pytest.mark.parametrize("status", ["queued", "running", "awaiting_approval", "interrupted"])
def test_a_live_run_keeps_its_conversation_busy(workspace, viewer, status):
    session_id = run_in(status, workspace, viewer).session_id
    assert refusal_of(queued, workspace, viewer, session_id=session_id).code == "session_busy"


def test_a_failure_after_queueing_leaves_nothing(workspace, viewer, monkeypatch):
    team_profile()
    monkeypatch.setattr(keys, "stash", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        queued(workspace, viewer, provider={"api_key": "key"})
    assert row_counts() == [0, 0, 0, 0]


def test_a_full_queue_creates_nothing_but_still_answers_repeats(workspace, viewer, settings):
    team_profile()
    settings.MAX_QUEUED_RUNS = 1
    run, _ = submit(workspace, viewer, QUESTION)
    refusal = refusal_of(queued, workspace, viewer, provider={"api_key": "key"})
    assert (refusal.status, refusal.headers) == (429, {"Retry-After": "5"})
    assert row_counts() == [1, 1, 1, 1] and not RunKey.objects.exists()
    assert submit(workspace, viewer, QUESTION) == (run, False)


def test_a_spent_budget_refuses_the_model_but_not_quotations(workspace, viewer):
    team_profile()
    workspace.monthly_token_budget = 100
    budgets.record(workspace.id, uuid.uuid4(), "small", 100)
    assert refusal_of(queued, workspace, viewer).code == "budget_spent"
    assert row_counts() == [0, 0, 0, 0]
    assert queued(workspace, viewer, provider_profile_id="quotes").destination == ""


def test_only_its_author_adds_to_a_conversation(workspace, viewer, owner):
    session = run_in("completed", workspace, viewer).session
    assert refusal_of(queued, workspace, owner, session_id=session.id).status == 404
    conversations.share(session, viewer, True)
    assert refusal_of(queued, workspace, owner, session_id=session.id).status == 403


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"question": " \x00\u3000\n"}, "empty_question"),
        ({"question": "x" * 10_001}, "question_too_long"),
        ({"client_request_id": ""}, "bad_client_request_id"),
        ({"client_request_id": "a\x00"}, "bad_client_request_id"),
        ({"client_request_id": "\ud800"}, "bad_client_request_id"),
        ({"mode": "poem"}, "bad_mode"),
        ({"filters": {"colour": "red"}}, "bad_filter"),
        ({"provider_profile_id": uuid.uuid4()}, "unknown_profile"),
    ],
)
def test_bad_input_is_refused_by_name(workspace, viewer, change, code):
    assert refusal_of(submit, workspace, viewer, replace(QUESTION, **change)).code == code
    assert row_counts() == [0, 0, 0, 0]


def test_characters_that_cannot_be_stored_are_dropped(workspace, viewer):
    assert queued(workspace, viewer, "蜜蜂\x00会跳舞\ud83d吗？").question == "蜜蜂会跳舞吗？"
