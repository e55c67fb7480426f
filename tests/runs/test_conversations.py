import pytest

from citedrag.workspaces import signals
from citedrag.workspaces.models import AuditEntry, Membership, Workspace
from runs import conversations, lifecycle, messages
from runs.models import Session
from sources.models import Paper
from tests.support.run_steps import Attempt, fresh, queued, refusal_of, run_in


def test_a_conversation_is_private_until_its_author_shares_it(workspace, viewer, owner, outsider, staff):
    run = queued(workspace, viewer)
    assert refusal_of(conversations.run_for, owner, run.id).status == 404
    assert not conversations.visible_sessions(workspace, owner).exists()
    assert refusal_of(conversations.share, run.session, owner, True).status == 403
    conversations.share(run.session, viewer, True)
    assert conversations.run_for(owner, run.id) == run
    assert [refusal_of(conversations.run_for, user, run.id).status for user in (outsider, staff)] == [404, 404]


def test_a_token_of_another_workspace_does_not_reach_its_users_run(workspace, viewer):
    other = Workspace.objects.create(slug="other", name="Other")
    assert refusal_of(conversations.run_for, viewer, queued(workspace, viewer).id, other).status == 404


def test_a_viewer_reads_a_shared_run_but_only_an_editor_controls_it(workspace, owner, editor, viewer):
    run = queued(workspace, owner)
    assert not conversations.can_control(run, editor)
    conversations.share(run.session, owner, True)
    assert refusal_of(lifecycle.cancel, run, viewer).status == 403
    assert lifecycle.cancel(run, editor).status == "cancelled"


def test_a_removed_member_loses_their_conversations_and_their_runs_stop(workspace, viewer, editor):
    run, colleagues = run_in("running", workspace, viewer), queued(workspace, editor)
    Membership.objects.filter(user=viewer).delete()
    signals.access_revoked.send(Membership, workspace=workspace, user=viewer)
    assert refusal_of(conversations.run_for, viewer, run.id).status == 404
    assert (fresh(run).status, fresh(run).error_code, fresh(colleagues).status) == (
        "cancelled",
        "access_revoked",
        "queued",
    )


@pytest.mark.parametrize(
    ("typed", "title"), [(" Bee\x00s\n and  wasps", "Bees and wasps"), ("蜂" * 300, "蜂" * 199 + "…")]
)
def test_rename(workspace, viewer, typed, title):
    session = queued(workspace, viewer).session
    conversations.rename(session, viewer, typed)
    assert refusal_of(conversations.rename, session, viewer, " ").code == "empty_title"
    assert Session.objects.get().title == title


def test_an_owner_may_delete_a_shared_conversation_only(workspace, viewer, editor, owner):
    session = run_in("completed", workspace, viewer).session
    assert refusal_of(conversations.delete, session, owner).status == 403
    conversations.share(session, viewer, True)
    assert refusal_of(conversations.delete, session, editor).status == 403
    conversations.delete(session, owner)
    assert not Session.objects.exists() and AuditEntry.objects.get().action == "conversation.deleted"


def test_only_a_finished_answer_is_rated_and_only_by_its_author(workspace, viewer, owner):
    run = queued(workspace, viewer)
    assert refusal_of(conversations.rate, run, viewer, 1).status == 409
    Attempt().commit()
    assert [refusal_of(conversations.rate, run, *given).status for given in [(owner, 1), (viewer, 5)]] == [403, 400]
    conversations.rate(run, viewer, -1)
    assert fresh(run).rating == -1


def test_history_is_the_committed_turns_of_the_same_conversation_in_order(workspace, viewer):
    paper = Paper.objects.create(workspace=workspace, title="Bees")
    run_in("completed", workspace, viewer, question="Elsewhere?")
    session_id = queued(workspace, viewer, "First?").session_id
    Attempt().commit(citations=[{"number": n, "paper_id": str(paper.id), "quote": "Q"} for n in (1, 2)])
    run_in("cancelled", workspace, viewer, question="Dropped?", session_id=session_id)
    run_in("completed", workspace, viewer, question="Second?", session_id=session_id)
    history = messages.history(queued(workspace, viewer, session_id=session_id))
    assert [(turn["question"], turn["paper_ids"]) for turn in history] == [("First?", [str(paper.id)]), ("Second?", [])]
