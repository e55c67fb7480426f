import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx2
import pytest

from tests.support.chat_standin import Reply
from tests.support.lab import QUESTION
from tests.support.stack import wait_for
from tests.support.streams import check_protocol, follow, text_of, until


def test_racing_copies_of_a_question_stream_one_answer(lab):
    lab.chat.script("answer", Reply(delay=0.01))
    body = {"client_request_id": "raced", "question": QUESTION}
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: lab.api.post(f"/workspaces/{lab.member.slug}/runs", json=body), range(6)))
    assert sorted(reply.status_code for reply in replies) == [200] * 5 + [201]
    [run_id] = {reply.json()["run_id"] for reply in replies}

    events, run = lab.events(run_id), lab.get(run_id)
    assert check_protocol(events) == "completed" and {"trace", "evidence"} <= {event["kind"] for event in events}
    assert text_of(events) == events[-2]["answer"] == run["answer"] == lab.get(run_id, "/result")["answer"]
    assert "waggle dance" in run["citations"][0]["quote"] and len(lab.chat.seen("answer")) == 1
    assert run["model"] == "stand-in" and run["tokens"] > 0
    assert lab.get(run_id, "/status").items() >= {"status": "SUCCESS", "interrupted": False}.items()

    [first] = [reply for reply in replies if reply.status_code == 201]
    request_id = first.json()["request_id"]
    assert request_id == first.headers["X-Request-ID"]
    loggers = {line.split()[3] for line in lab.stack.log.splitlines() if f"request_id={request_id}" in line}
    assert {"citedrag.request", "citedrag.dispatch.execution", "runs.lifecycle"} <= loggers
    assert any(name.startswith("sources.search") for name in loggers)


def test_a_reconnect_gets_exactly_what_it_missed(lab):
    run_id, _call = lab.hold()
    with closing(follow(lab.api, run_id)) as stream:
        before = until(stream, "answer_delta")
    lab.chat.release()
    events = before + lab.events(run_id, last_event_id=before[-1]["seq"])
    assert check_protocol(events) == "completed" and lab.events(run_id) == events
    for place, event in enumerate(events, 1):
        assert lab.events(run_id, after=event["seq"]) == events[place:]
    assert lab.api.get(f"/runs/{run_id}/events", headers={"Last-Event-ID": str(len(events))}).status_code == 204


def test_a_stream_is_opened_only_by_a_reader_of_its_run(lab):
    run_id = lab.ask()
    path = f"/api/v1/runs/{run_id}/events"
    colleague = lab.stack.member(lab.member.slug)
    with lab.member.web() as browser, colleague.web() as other_browser, colleague.api() as other_script:
        assert "event: end" in browser.get(path).text
        replies = {
            400: [
                browser.get(path, headers={"Host": "other.invalid"}),
                browser.get(path + "?after=-1"),
                browser.get(path + "?after=9999"),
            ],
            401: [httpx2.get(lab.stack.url + path), browser.get(path, headers={"Authorization": "Bearer wrong"})],
            404: [other_browser.get(path), other_script.get(lab.stack.url + path), browser.get(path + "?attempt=2")],
            405: [browser.post(path)],
        }
    for status, refused in replies.items():
        for reply in refused:
            assert (reply.status_code, reply.json()["request_id"]) == (status, reply.headers["X-Request-ID"])


def test_open_streams_hold_no_thread_or_connection(lab):
    run_id, _call = lab.hold()
    web = lab.stack.leader("web")

    def held():
        connections = lab.stack.sql("SELECT 1 FROM pg_stat_activity WHERE application_name = 'citedrag web'")
        return web.num_threads() + len(connections)

    before = held()
    with ExitStack() as stack:
        streams = [stack.enter_context(closing(follow(lab.api, run_id))) for _ in range(60)]
        firsts = [next(stream) for stream in streams]
        assert held() < before + 10 and lab.get(run_id)["status"] == "running"
        lab.chat.release()
        assert {check_protocol([first, *rest]) for first, rest in zip(firsts, streams, strict=True)} == {"completed"}


REVOCATIONS = {
    "unshared": "conversations.share(session, session.author, False)",
    "token deleted": "Token.objects.filter(membership__user__username='{reader}').delete()",
    "member removed": "Membership.objects.filter(user__username='{reader}').delete()",
}


@pytest.mark.parametrize("revocation", REVOCATIONS)
def test_revoked_access_ends_an_open_stream(lab, revocation):
    reader = lab.stack.member(lab.member.slug, "VIEWER")
    run_id, _call = lab.hold()
    lab.stack.sql("UPDATE runs_session SET shared = true WHERE id = %s", [lab.get(run_id)["session_id"]])
    with reader.api() as api:
        stream = follow(api, run_id)
        until(stream, "answer_delta")
        lab.stack.python(
            "from citedrag.workspaces.models import *; from runs import conversations; from runs.models import *\n"
            f"session = Session.objects.get(runs='{run_id}')\n" + REVOCATIONS[revocation].format(reader=reader.username)
        )
        lab.chat.release()
        assert not {"end", "metadata"} & {event["kind"] for event in stream}
        assert api.get(f"/runs/{run_id}/events").status_code in (401, 404)
    assert check_protocol(lab.events(run_id)) == "completed"


def test_a_run_outlives_the_web_server(lab):
    run_id, _call = lab.hold()
    stream = follow(lab.api, run_id)
    before = until(stream, "answer_delta")
    lab.stack.leader("web").kill()
    lab.chat.release()
    with pytest.raises(httpx2.TransportError):
        before.extend(stream)
    wait_for(lab.stack.healthy, "the web server")
    assert check_protocol(before + lab.events(run_id, last_event_id=before[-1]["seq"])) == "completed"


def test_a_model_that_fails_ends_the_stream_and_offers_no_answer(lab):
    lab.chat.always("answer", Reply(finish="length"))
    run_id = lab.ask()
    assert check_protocol(lab.events(run_id)) == "failed"
    run = lab.get(run_id)
    assert (run["answer"], run["error"]["code"]) == (None, "model_length_limit") and run["tokens"] > 0
    assert (lab.get(run_id, "/status")["status"], lab.get(run_id, "/result")["answer"]) == ("FAILED", None)


def test_the_ask_command_answers_follows_up_and_fails_aloud(lab):
    def ask(*arguments, **options):
        return lab.stack.cli("ask", "--workspace", lab.member.slug, *arguments, **options)

    first = json.loads(ask("--json", "--profile", "quotes", QUESTION).stdout)
    assert first["committed"] and first["model"] is None and not lab.chat.requests
    assert "[1] Honey bee communication" in ask("--session", first["session_id"], "What does its angle mean?").stdout
    assert QUESTION in lab.chat.seen("rewrite")[0].user

    lab.chat.always("answer", Reply(status=401))
    failed = ask(QUESTION, check=False)
    assert (failed.returncode, failed.stdout) == (1, "") and "refused the API key" in failed.stderr
