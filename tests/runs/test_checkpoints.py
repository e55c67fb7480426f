from datetime import timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now
from langgraph.checkpoint.base import empty_checkpoint

from citedrag.dispatch.models import Stopped, Task
from citedrag.workspaces import operations
from runs import conversations, lifecycle, pruning, serialize
from runs.checkpoints import FencedSaver, Saver, thread_config
from runs.models import Run
from tests.support import queue
from tests.support.run_steps import ANSWER, Attempt, fresh, queued, run_in


def save(saver, run, **values):
    """A checkpoint with these values, and a pending write."""
    versions = dict.fromkeys(values, saver.get_next_version(None, None))
    checkpoint = empty_checkpoint() | {"channel_values": values, "channel_versions": versions}
    config = {"configurable": {"thread_id": str(run.id), "checkpoint_ns": ""}}
    config = saver.put(config, checkpoint, {"source": "loop", "step": 1}, versions)
    saver.put_writes(config, [("notices", [])], "node-task")
    return config


def row_counts(run):
    with connection.cursor() as cursor:
        query = "SELECT count(*) FROM {} WHERE thread_id = %s"
        return [
            cursor.execute(query.format(table), [str(run.id)]).fetchone()[0]
            for table in conversations.CHECKPOINT_TABLES
        ]


def test_the_tables_are_those_that_the_installed_langgraph_needs(db):
    with connection.cursor() as cursor:
        assert cursor.execute("SELECT max(v) FROM checkpoint_migrations").fetchone()[0] == len(Saver.MIGRATIONS) - 1
    tables = {name for name in connection.introspection.table_names() if name.startswith("checkpoint")}
    assert tables == {*conversations.CHECKPOINT_TABLES, "checkpoint_migrations"}


@pytest.mark.parametrize("taken_by", ["cancel", "another worker"])
def test_a_worker_that_lost_its_run_writes_no_checkpoint(workspace, viewer, taken_by):
    run, stale = queued(workspace, viewer), Attempt()
    saver = FencedSaver(stale.task)
    config = save(saver, run, answer="sound", citations=[])
    if taken_by == "cancel":
        lifecycle.cancel(run, viewer)
    else:
        stale.lose()
        Attempt()
    with pytest.raises(Stopped):
        save(saver, run, answer="stale", citations=[])
    with pytest.raises(Stopped):
        saver.put_writes(config, [("answer", "stale")], "another-node-task")
    assert row_counts(run) == [1, 1, 1]
    assert Saver().get_tuple(thread_config(run.id)).checkpoint["channel_values"]["answer"] == "sound"


@pytest.mark.parametrize("taken_by", ["cancel", "worker_lost", "time_limit"])
def test_the_result_withholds_a_finished_answer_that_lost_its_run(workspace, viewer, taken_by):
    run, attempt = queued(workspace, viewer), Attempt()
    save(FencedSaver(attempt.task), run, **ANSWER)
    assert serialize.result(fresh(run)).items() >= {"answer": ANSWER["answer"], "committed": False}.items()
    lifecycle.cancel(run, viewer) if taken_by == "cancel" else attempt.lose(taken_by)
    assert serialize.result(fresh(run)).items() >= {"answer": None, "citations": []}.items()


def test_pruning_keeps_answers_citations_the_last_checkpoint_and_runs_that_wait(workspace, viewer, transactional_db):
    old, recent, waiting = (
        run_in(status, workspace, viewer) for status in ("completed", "completed", "awaiting_approval")
    )
    for run in (old, recent, waiting) * 3:
        save(Saver(), run, citations=[])
    Run.objects.update(created_at=Now() - timedelta(days=99))
    Run.objects.filter(pk=old.pk).update(finished_at=Now() - timedelta(days=8))
    pruning.queue_if_due()
    pruning.queue_if_due()
    assert queue.drain("answers") == 1 and Task.objects.get(task_type="prune_runs").status == "SUCCESS"
    assert [(row_counts(run)[0], run.events.exists()) for run in (old, recent, waiting)] == [
        (1, False),
        (3, True),
        (3, True),
    ]
    assert serialize.result(fresh(old))["citations"][0]["quote"] == "Bees dance."
    pruning.queue_if_due()
    assert queue.drain("answers") == 0


@pytest.mark.parametrize("removed", ["conversation", "author", "contents", "workspace"])
def test_removal_leaves_no_checkpoint_and_stops_the_work(workspace, viewer, removed):
    run, attempt = queued(workspace, viewer), Attempt()
    save(FencedSaver(attempt.task), run, citations=[])
    {
        "conversation": lambda: conversations.delete(run.session, viewer),
        "author": viewer.delete,
        "contents": lambda: operations.clear_workspace(workspace),
        "workspace": lambda: operations.delete_workspace(workspace),
    }[removed]()
    for late_write in (lambda: save(FencedSaver(attempt.task), run, citations=[]), attempt.commit):
        with pytest.raises(Stopped):
            late_write()
    assert row_counts(run) == [0, 0, 0] and not Run.objects.exists()
    assert not Task.objects.filter(pk=attempt.task.pk, stop_reason="").exists()
