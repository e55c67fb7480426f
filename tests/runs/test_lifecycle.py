import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db.models import F
from django.db.models.functions import Now

from citedrag.dispatch import execution
from citedrag.dispatch.models import Stopped, Task
from citedrag.errors import Refusal
from citedrag.providers import budgets
from citedrag.providers.models import Profile, RunKey
from citedrag.workspaces.models import Workspace
from runs import conversations, lifecycle
from runs.models import LIVE, Message, Run, Status
from sources.models import Paper
from tests.support import queue, streams
from tests.support.run_steps import (
    Attempt,
    attempts,
    endings,
    fresh,
    queued,
    race,
    refusal_of,
    run_in,
    team_profile,
)


def test_the_commit_writes_the_answer_its_events_and_the_task_together(workspace, viewer):
    queued(workspace, viewer)
    attempt = Attempt()
    attempt.say("Bees ")
    attempt.events.add("answer_delta", {"text": "dance [1]."})
    budgets.record(workspace.id, attempt.run.id, "small", 42)
    run = attempt.commit(model="small")
    assert (run.committed, run.outcome, run.model, run.tokens) == (True, "answered", "small", 42)
    assert (run.task.status, run.task.interrupted) == ("SUCCESS", False)
    assert endings(run) == ["completed"]
    assert streams.text_of(attempts(run)[0]) == run.message.text == "Bees dance [1]."
    with pytest.raises(Stopped):
        attempt.commit()


def test_a_citation_outlives_a_paper_removed_before_the_commit(workspace, viewer):
    kept, removed = (Paper.objects.create(workspace=workspace, title=title) for title in "ab")
    cited = [{"number": n, "paper_id": str(paper.id), "quote": "Q\x00"} for n, paper in enumerate([kept, removed], 1)]
    queued(workspace, viewer)
    removed.delete()
    assert list(Attempt().commit(citations=cited).citations.values_list("paper", "quote")) == [
        (kept.id, "Q"),
        (None, "Q"),
    ]


@pytest.mark.parametrize("status", LIVE)
def test_cancel_works_in_every_live_state_and_is_final(workspace, viewer, status):
    run = run_in(status, workspace, viewer)
    assert lifecycle.cancel(run, viewer).status == lifecycle.cancel(run, viewer).status == "cancelled"
    for action in ("approve", "reject", "continue"):
        assert "cancelled" in refusal_of(lifecycle.resume, run, viewer, action).message
    assert queue.claim("answers") is None
    assert endings(run)[-1] == "cancelled" and endings(run).count("cancelled") == 1


@pytest.mark.parametrize("status", ["completed", "failed"])
def test_a_run_that_has_ended_cannot_be_cancelled(workspace, viewer, status):
    run = run_in(status, workspace, viewer)
    assert refusal_of(lifecycle.cancel, run, viewer).status == 409
    assert endings(run) == [status]


@pytest.mark.parametrize("status", Status.values)
def test_only_paused_runs_resume_and_only_by_their_own_action(workspace, viewer, status):
    run = run_in(status, workspace, viewer)
    allowed = {"awaiting_approval": {"approve", "reject"}, "interrupted": {"continue"}}.get(status, set())
    for action in {"approve", "reject", "continue"} - allowed:
        assert refusal_of(lifecycle.resume, run, viewer, action).status == 409
    assert fresh(run).status == status


@pytest.mark.parametrize("taken_by", ["cancel", "another worker", "a new generation"])
def test_a_late_result_is_refused(workspace, viewer, taken_by):
    run = queued(workspace, viewer)
    stale = Attempt()
    if taken_by == "cancel":
        lifecycle.cancel(run, viewer)
    elif taken_by == "another worker":
        stale.lose()
        Attempt()
    else:
        Workspace.objects.update(generation=F("generation") + 1)
    with pytest.raises((Stopped, Refusal)):
        stale.commit()
    assert not fresh(run).committed and not Message.objects.exists() and not run.citations.exists()


def test_events_and_a_pause_of_a_worker_that_lost_its_lease_are_refused(workspace, viewer):
    run = queued(workspace, viewer)
    stale = Attempt()
    stale.lose()
    current = Attempt()
    for _ in range(5):  # past the numbers that are taken, so that only the fence can refuse them
        stale.say("stale")
    with pytest.raises(Stopped):
        stale.pause()
    current.commit()
    assert endings(run) == ["interrupted", "completed"]
    assert not run.events.filter(data__text="stale").exists()


def test_a_run_cancelled_between_the_queue_and_the_claim_never_starts(workspace, viewer):
    run = queued(workspace, viewer)
    task = queue.claim("answers")
    lifecycle.cancel(run, viewer)
    with pytest.raises(Stopped):
        lifecycle.claim(task)


def test_a_lost_run_continues_by_itself_twice_then_waits_for_a_person(workspace, viewer):
    run = queued(workspace, viewer)
    assert [Attempt().lose().status for _ in range(3)] == ["queued", "queued", "interrupted"]
    assert [events[-1]["next_attempt"] for events in attempts(run)] == [2, 3, None]
    lifecycle.resume(run, viewer, "continue")
    assert Attempt().commit().attempt == 4


def test_shutdowns_do_not_use_up_recoveries(workspace, viewer):
    queued(workspace, viewer)
    assert {Attempt().lose("shutdown").status for _ in range(5)} == {"queued"}


def test_half_streamed_text_is_withdrawn(workspace, viewer):
    run = queued(workspace, viewer)
    first = Attempt()
    first.say("Bees da")
    first.lose()
    Attempt().commit()
    before, after = attempts(run)
    assert [event["kind"] for event in after[:2]] == ["run_started", "answer_reset"]
    assert streams.text_of(before + after) == "Bees dance [1]."


def test_only_time_in_a_worker_counts_towards_the_limit(workspace, viewer, settings):
    settings.RESEARCH_TIME_LIMIT = 1000
    run = run_in("awaiting_approval", workspace, viewer)
    week_ago = Now() - timedelta(days=7)
    Run.objects.update(created_at=week_ago, started_at=week_ago)
    Task.objects.update(
        created_at=week_ago - timedelta(days=1), started_at=week_ago - timedelta(seconds=300), finished_at=week_ago
    )
    assert lifecycle.resume(run, viewer, "approve").task.time_limit == timedelta(seconds=700)


def test_a_pause_holds_no_worker_and_is_not_an_answer(workspace, viewer):
    run = run_in("awaiting_approval", workspace, viewer)
    assert (run.task.status, run.task.interrupted, run.committed, run.outcome) == ("SUCCESS", True, False, "")


def test_an_approval_records_who_approved_what_and_a_second_says_so(workspace, viewer, editor):
    run = run_in("awaiting_approval", workspace, viewer)
    conversations.share(run.session, viewer, True)
    lifecycle.resume(run, editor, "approve", [{"question": "Where do bees dance?"}])
    assert "editor has approved" in refusal_of(lifecycle.resume, run, viewer, "approve").message
    run = fresh(run)
    assert (run.decided_by, run.decision["tasks"][0]["question"]) == (editor, "Where do bees dance?")
    assert run.plan["tasks"] == [{"question": "How do bees dance?"}] and run.tasks.count() == 2


def test_an_invalid_edit_leaves_the_plan_waiting_and_a_rejection_cancels(workspace, viewer):
    run = run_in("awaiting_approval", workspace, viewer)
    assert refusal_of(lifecycle.resume, run, viewer, "approve", []).status in (400, 422)
    assert lifecycle.resume(run, viewer, "reject").decided_by == viewer
    assert endings(run) == ["awaiting_approval", "cancelled"]


def test_a_resume_into_a_full_queue_changes_nothing(workspace, viewer, settings):
    run = run_in("interrupted", workspace, viewer)
    queued(workspace, viewer)
    settings.MAX_QUEUED_RUNS = 1
    assert refusal_of(lifecycle.resume, run, viewer, "continue").status == 429
    assert fresh(run).status == "interrupted"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("status", "action"), [("awaiting_approval", "approve"), ("interrupted", "continue")])
def test_of_racing_resumes_one_wins(workspace, viewer, status, action):
    run = run_in(status, workspace, viewer)
    results = race(*[lambda: lifecycle.resume(fresh(run), viewer, action)] * 6)
    assert sum(isinstance(each, Run) for each in results) == run.tasks.filter(status="PENDING").count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_cancel_and_a_commit_that_race_have_one_winner(workspace, viewer):
    def commit(attempt):
        with suppress(Stopped):
            return attempt.commit()

    for _ in range(10):
        run, attempt = queued(workspace, viewer), Attempt()
        cancelled, committed = race(lambda run=run: lifecycle.cancel(run, viewer), lambda each=attempt: commit(each))
        assert isinstance(cancelled, Refusal) == bool(committed) == Message.objects.filter(run=run).exists()
        assert endings(run) == ["completed" if committed else "cancelled"]


def test_the_claim_deletes_a_requests_key_and_a_resume_never_replays_it(workspace, viewer):
    team_profile()
    run = queued(workspace, viewer, provider={"api_key": "sk-own", "model": "large"})
    assert "sk-own" not in RunKey.objects.get().encrypted_key
    attempt = Attempt()
    assert (attempt.claim.resolved.api_key, attempt.claim.resolved.model) == ("sk-own", "large")
    assert not RunKey.objects.exists()
    assert (attempt.lose().status, fresh(run).error_code) == ("interrupted", "request_key_gone")
    lifecycle.resume(run, viewer, "continue")
    resolved = Attempt().claim.resolved
    assert (resolved.api_key, resolved.model) == ("", "small")


def test_an_expired_key_is_not_replaced_by_the_teams(workspace, viewer):
    team_profile()
    run = queued(workspace, viewer, provider={"api_key": "sk-own"})
    RunKey.objects.update(expires_at=Now())
    execution.perform(queue.claim("answers"))
    assert (fresh(run).status, fresh(run).error_code) == ("interrupted", "request_key_gone")
    assert not RunKey.objects.exists()


def test_cancelling_a_queued_run_deletes_its_key(workspace, viewer):
    team_profile()
    lifecycle.cancel(queued(workspace, viewer, provider={"api_key": "sk-own"}), viewer)
    assert not RunKey.objects.exists()


def test_a_later_attempt_uses_the_profile_as_it_is_now(workspace, viewer):
    team_profile()
    queued(workspace, viewer)
    Attempt().lose()
    Profile.objects.update(model="newer")
    assert Attempt().claim.resolved.model == "newer"


def test_text_goes_to_another_address_only_after_a_person_continues(workspace, viewer):
    team_profile()
    run = queued(workspace, viewer, provider={"model": "large"})
    Attempt().lose()
    Profile.objects.create(name="New", base_url="http://elsewhere.invalid/v1", model="other", is_default=True)
    execution.perform(queue.claim("answers"))
    assert (fresh(run).status, fresh(run).error_code) == ("interrupted", "destination_changed")
    assert lifecycle.next_destination(run) == "http://elsewhere.invalid/v1"
    lifecycle.resume(run, viewer, "continue")
    resolved = Attempt().claim.resolved
    assert (resolved.destination, resolved.model) == ("http://elsewhere.invalid/v1", "other")


def test_a_deleted_profile_does_not_become_the_default(workspace, viewer):
    team_profile()
    named = Profile.objects.create(name="Local", base_url="http://local.invalid/v1", model="small")
    run = run_in("interrupted", workspace, viewer, provider_profile_id=named.id)
    named.delete()
    assert refusal_of(lifecycle.resume, run, viewer, "continue").code == "unknown_profile"


@pytest.mark.parametrize("seed", range(15))
def test_any_order_of_steps_keeps_the_rules(workspace, viewer, seed):
    """Workers act whether or not they still own the run."""
    chance = random.Random(seed)
    run, workers, final = queued(workspace, viewer, mode="research"), [], None
    steps = {
        lambda: fresh(run).status == "queued" and workers.append(Attempt()): 8,
        lambda: workers and chance.choice(workers).say("word "): 4,
        lambda: workers and chance.choice(workers).lose(chance.choice(lifecycle.LOST)): 5,
        lambda: workers and chance.choice(workers).pause(): 3,
        lambda: workers and chance.choice(workers).commit(): 1,
        lambda: lifecycle.resume(fresh(run), viewer, chance.choice(["approve", "continue"])): 6,
        lambda: lifecycle.cancel(fresh(run), viewer): 0.3,
    }
    for step in chance.choices(list(steps), list(steps.values()), k=50):
        with suppress(Refusal, Stopped):
            step()
        now = fresh(run)
        assert final in (None, now.status)
        final = None if now.is_live else now.status
        assert now.committed == (now.status == "completed") == Message.objects.exists()
        assert now.is_active <= (now.task.status in ("PENDING", "RUNNING"))
    lifecycle.abandon(run)
    assert endings(run)[-1] == run.status and len(endings(run)) == run.attempt
