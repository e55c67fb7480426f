import signal

import pytest

from runs.conversations import CHECKPOINT_TABLES
from tests.support.chat_standin import Reply
from tests.support.lab import frozen
from tests.support.stack import is_alive, wait_for
from tests.support.streams import check_protocol, follow, text_of, until


def stored_rows(lab, run_id):
    tables = dict.fromkeys(CHECKPOINT_TABLES, "thread_id") | {"runs_event": "run_id", "runs_message": "run_id"}
    return [
        lab.stack.sql(f"SELECT count(*) FROM {table} WHERE {key} = %s", [run_id])[0][0] for table, key in tables.items()
    ]


def steps(events):
    return [event["step"] for event in events if event["kind"] == "trace"]


def test_cancel_closes_the_connection_to_a_silent_model(lab):
    run_id, call = lab.hold()
    stream = follow(lab.api, run_id)
    events = until(stream, "answer_delta")
    assert lab.api.post(f"/runs/{run_id}/cancel").json()["status"] == "cancelled"
    assert check_protocol([*events, *stream]) == "cancelled"
    assert call.hung_up.wait(60)
    wait_for(lambda: lab.get(run_id, "/status")["status"] == "FAILED", "the task to end")
    assert lab.get(run_id, "/status")["error_code"] == "cancelled"
    assert lab.get(run_id, "/result")["answer"] is None and lab.get(run_id)["tokens"] > 0


def test_a_killed_workers_run_continues_from_its_checkpoint(lab):
    run_id, _call = lab.hold()
    lab.worker_of(run_id).kill()
    first = lab.events(run_id, attempt=1)
    second = lab.events(run_id, last_event_id=first[-1]["seq"])
    assert (check_protocol(first), check_protocol(second)) == ("interrupted", "completed")
    assert first[-1]["next_attempt"] == 2 and second[1]["kind"] == "answer_reset"
    assert "search" in steps(first) and "search" not in steps(second)
    assert text_of(first) and text_of(first + second) == lab.get(run_id)["answer"]


def test_an_answer_written_before_the_crash_is_not_written_again(lab):
    lab.chat.script("judge", Reply(hold_after=-1))
    run_id = lab.ask()
    lab.chat.wait_for("judge")
    lab.worker_of(run_id).kill()
    answer = lab.await_status(run_id, "completed")["answer"]
    assert text_of(lab.events(run_id)) == answer and len(lab.chat.seen("answer")) == 1


def test_after_three_lost_workers_a_run_waits_for_a_person(lab):
    lab.chat.script("answer", *[Reply(hold_after=2)] * 3)
    run_id = lab.ask()
    for count in (1, 2, 3):
        lab.chat.wait_for("answer", count)
        lab.worker_of(run_id).kill()
    assert lab.await_status(run_id, "interrupted")["error"]["code"] == "worker_lost"
    assert lab.get(run_id, "/result").items() >= {"answer": None, "next_nodes": ["write"]}.items()
    assert lab.api.post(f"/runs/{run_id}/resume", json={"action": "continue"}).status_code == 200
    assert check_protocol(lab.events(run_id, attempt=4)) == "completed"


def test_killing_idle_workers_does_not_wedge_their_cluster(lab):
    cluster = lab.stack.leader("answers")
    for worker in lab.stack.workers("answers"):
        worker.kill()
    assert check_protocol(lab.events(lab.ask())) == "completed" and is_alive(cluster)


def test_a_worker_frozen_past_its_lease_changes_nothing_when_it_thaws(lab):
    run_id, _call = lab.hold()
    worker = lab.worker_of(run_id)
    with frozen(worker):
        lab.chat.release()  # the rest of its answer is waiting for it
        answer = lab.await_status(run_id, "completed")["answer"]
        rows = stored_rows(lab, run_id)
    idle = "SELECT 1 FROM dispatch_worker WHERE pid = %s AND busy = 0"
    wait_for(lambda: lab.stack.sql(idle, [worker.pid]), "the thawed worker to give up")
    assert stored_rows(lab, run_id) == rows and lab.get(run_id)["answer"] == answer
    assert [check_protocol(lab.events(run_id, attempt=number)) for number in (1, 2)] == ["interrupted", "completed"]


def test_a_run_and_its_stream_ride_out_a_database_restart(lab):
    run_id, _call = lab.hold()
    stream = follow(lab.api, run_id)
    events = until(stream, "answer_delta")
    lab.stack.leader("postgres").send_signal(signal.SIGINT)
    lab.chat.release()
    assert check_protocol([*events, *stream]) == "completed"
    assert len(lab.chat.seen("answer")) == 1


@pytest.mark.parametrize(("column", "code"), [("time_limit", "time_limit"), ("stall_limit", "stalled")])
def test_the_watchdog_fails_a_run_past_its_limit_with_no_client_attached(lab, column, code):
    run_id, call = lab.hold()
    lab.stack.sql(f"UPDATE dispatch_task SET {column} = '1 second' WHERE subject_id = %s", [run_id])
    assert lab.await_status(run_id, "failed")["error"]["code"] == code
    assert call.hung_up.wait(60) and check_protocol(lab.events(run_id)) == "failed"


def test_shutdown_hands_back_a_run_and_keeps_a_plan_waiting(lab):
    paused = lab.ask(mode="research")
    assert check_protocol(lab.events(paused)) == "awaiting_approval"
    run_id, _call = lab.hold()
    assert lab.stack.stop() == 0

    lab.stack.roles = ("web",)
    lab.stack.start()
    assert lab.get(run_id)["status"] == "queued" and lab.get(run_id, "/status")["status"] == "PENDING"
    assert lab.events(run_id, attempt=1)[-1]["error"] == {"code": "shutdown"}
    assert lab.get(paused, "/status").items() >= {"status": "SUCCESS", "interrupted": True}.items()
    result = lab.get(paused, "/result")
    assert result["answer"] is None and result["next_nodes"] and result["interrupts"][0]["value"]["tasks"]
    approvals = [lab.api.post(f"/runs/{paused}/resume", json={"action": "approve"}) for _ in range(2)]
    assert [reply.status_code for reply in approvals] == [200, 409]
    lab.stack.stop()

    lab.stack.roles = ()
    lab.stack.start()
    assert [check_protocol(lab.events(each, attempt=2)) for each in (run_id, paused)] == ["completed"] * 2


def test_a_cluster_that_is_told_to_stop_finishes_what_is_nearly_done(lab):
    run_id, _call = lab.hold()
    cluster, worker = lab.stack.leader("answers"), lab.worker_of(run_id)
    cluster.terminate()
    lab.chat.release()
    wait_for(lambda: not is_alive(worker), "the worker to leave")
    assert check_protocol(lab.events(run_id, attempt=1)) == "completed"
    wait_for(lambda: not is_alive(cluster), "the cluster to leave")


def test_an_approval_survives_a_crash_and_the_planner_is_called_once(lab):
    run_id = lab.ask(mode="research")
    lab.await_status(run_id, "awaiting_approval")
    planning = len(lab.chat.requests)
    lab.chat.script("answer", Reply(hold_after=-1))
    edited = [{"question": "What does the angle of the waggle run give?"}]
    lab.api.post(f"/runs/{run_id}/resume", json={"action": "approve", "tasks": edited}).raise_for_status()
    lab.chat.wait_for("answer")
    lab.worker_of(run_id).kill()
    assert "angle of the waggle run give" in lab.await_status(run_id, "completed")["answer"]
    assert len(lab.chat.seen("plan")) == planning == 1


def test_clearing_a_workspace_stops_its_runs_and_leaves_nothing_of_them(lab):
    member = lab.new_member()
    run_id, call = lab.hold(member)
    assert all(stored_rows(lab, run_id)[:-1])
    with member.api() as api:
        stream = follow(api, run_id)
        until(stream, "answer_delta")
        lab.stack.python(
            "from citedrag.workspaces import models, operations\n"
            f"operations.clear_workspace(models.Workspace.objects.get(slug={member.slug!r}))"
        )
        assert "end" not in {event["kind"] for event in stream} and call.hung_up.wait(60)
        assert api.get(f"/runs/{run_id}").status_code == 404
    wait_for(lambda: lab.stack.sql("SELECT status FROM dispatch_task WHERE subject_id = %s", [run_id]) == [("FAILED",)])
    assert not any(stored_rows(lab, run_id))


def test_an_unknown_task_type_fails_the_task_and_not_the_worker(lab):
    workers = lab.stack.workers("answers")
    lab.stack.python(
        "from citedrag import dispatch\n"
        "dispatch.register('newer', print, queue='answers'); dispatch.enqueue('newer', 'x')"
    )
    wait_for(lambda: lab.stack.sql("SELECT 1 FROM dispatch_task WHERE error_code = 'unknown_task_type'"))
    assert all(map(is_alive, workers))


@pytest.mark.slow
def test_a_wedged_cluster_is_restarted(lab):
    run_id, _call = lab.hold()
    workers = lab.stack.workers("answers")
    with frozen(workers[0]), frozen(workers[1]):
        lab.await_status(run_id, "completed")
        assert not any(map(is_alive, workers))
