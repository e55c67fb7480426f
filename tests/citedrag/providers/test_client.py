"""What real endpoints do, in both protocols."""

import socket
from dataclasses import replace

import pytest

from citedrag.providers import wording
from citedrag.providers.chat.client import Client, Meter
from citedrag.providers.chat.types import ChatError
from tests.support.chat_standin import Reply

SYSTEM = "Task: answer\nReply with JSON if asked."
SOON = {"Retry-After": "0.01"}


class Stopped(Exception):
    pass


class Recorder(Meter):
    """Both the meter and the sink of a call."""

    def __init__(self, stop_when=lambda: False):
        self.text, self.shown, self.tokens, self.stop_when = "", "", [], stop_when

    def write(self, text):
        self.text += text
        self.shown += text

    def reset(self):
        self.text = ""

    def check_stop(self):
        if self.stop_when():
            raise Stopped

    def after_call(self, model, tokens):
        self.tokens.append(tokens)


def write(resolved, recorder=None, user="Hello"):
    recorder = recorder or Recorder()
    return Client(resolved, recorder).write(SYSTEM, user, recorder)


def failure(resolved, recorder=None):
    with pytest.raises(ChatError) as raised:
        write(resolved, recorder)
    assert raised.value.code in wording.FAILURES
    return raised.value


@pytest.mark.parametrize("quirk", [{}, {"done_line": False}, {"streams": False}])
def test_a_reply_arrives_with_the_servers_token_count(chat, resolved, quirk):
    chat.script("answer", Reply(["Line\u2028one ", "中文\x00", " end"], prompt_tokens=40, **quirk))
    recorder = Recorder()

    assert write(replace(resolved, temperature=0.3), recorder).text == recorder.text == "Line\u2028one 中文 end"
    assert recorder.tokens == [43]
    body = chat.requests[0].body
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("stand-in", 0.3, 500)


def test_tokens_are_estimated_where_the_server_gives_none(chat, resolved):
    chat.script("answer", Reply("word " * 100, usage=False))
    recorder = Recorder()

    write(resolved, recorder)

    assert 100 < recorder.tokens[0] < 250


def test_a_429_is_tried_again_no_sooner_than_the_server_asks(chat, resolved):
    chat.script("answer", Reply(status=429, headers={"Retry-After": "1"}), "Done")

    assert write(resolved).text == "Done"
    assert chat.requests[1].arrived - chat.requests[0].arrived >= 1


def test_a_passing_server_fault_is_ridden_out(chat, resolved):
    chat.script("answer", Reply(status=503, headers=SOON), Reply(status=500, headers=SOON), "Done")

    assert write(resolved).text == "Done"


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(status=429, headers=SOON), "model_rate_limited"),
        (Reply(status=502, headers=SOON), "model_server_error"),
        (Reply(status=404, error="No such model"), "model_not_found"),
        (Reply(status=400), "model_request_refused"),
        (Reply(status=400, error="prompt is too long: 9000 tokens"), "model_context_exceeded"),
        (Reply("One two three", cut_after=2), "model_cut_short"),
        (Reply("One two three", end_after=2), "model_cut_short"),
        (Reply("One two three", error_after=2), "model_server_error"),
        (Reply("One two three", finish="length"), "model_length_limit"),
        (Reply("One two three", finish="length", streams=False), "model_length_limit"),
        (Reply(["word " * 1000] * 3), "model_length_limit"),
        (Reply("One", finish="filter"), "model_declined"),
        (Reply([" ", "\n"]), "model_empty"),
        (Reply([], reasoning="Only thoughts"), "model_empty"),
        (Reply("<think>Never closed"), "model_empty"),
    ],
)
def test_a_failure_is_named(chat, resolved, reply, code):
    chat.always("answer", reply)

    assert failure(resolved).code == code


@pytest.mark.parametrize("seconds", ["30", "3600"])
def test_a_wait_longer_than_is_allowed_is_a_rate_limit(chat, resolved, seconds):
    chat.always("answer", Reply(status=429, headers={"Retry-After": seconds}))

    assert failure(replace(resolved, stall_seconds=2)).code == "model_rate_limited"


def test_a_wrong_key_is_not_retried_or_echoed(chat, resolved):
    error = failure(replace(resolved, api_key="sk-mistyped"))

    assert (error.code, len(chat.requests)) == ("model_key_refused", 1)
    assert "Incorrect API key provided: [hidden]" in error.detail
    assert "sk-mistyped" not in repr([error, error.__context__, error.__cause__, resolved])


def test_a_key_from_the_sdks_own_variables_is_never_sent(chat, resolved, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "someone-elses")
    chat.key = None

    write(replace(resolved, api_key=""))

    assert "someone-elses" not in str(chat.requests[0].headers)


def test_a_redirect_is_not_followed(chat, resolved):
    chat.script("answer", Reply(status=307, headers={"Location": f"{chat.origin}/v1/messages"}))

    assert (failure(resolved).code, len(chat.requests)) == ("model_not_found", 1)


def test_a_server_that_is_not_there(resolved, monkeypatch):
    monkeypatch.setattr("citedrag.providers.chat.protocols.RETRIES", 0)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        nowhere = replace(resolved, destination=f"http://127.0.0.1:{reserved.getsockname()[1]}")

        assert failure(nowhere).code == "model_unreachable"


@pytest.mark.parametrize("sent", [-1, 1])
def test_a_stall_fails_and_closes_the_connection(chat, resolved, sent):
    chat.script("answer", Reply("One two", hold_after=sent))

    assert failure(replace(resolved, stall_seconds=1)).code == "model_stalled"
    assert chat.wait_for("answer").hung_up.wait(60)


@pytest.mark.parametrize("sent", [-1, 1])
def test_a_stop_closes_a_silent_connection(chat, resolved, sent):
    chat.script("answer", Reply("One two", hold_after=sent))
    recorder = Recorder(lambda: chat.requests and chat.requests[0].held.is_set() and (sent < 0 or recorder.text))

    with pytest.raises(Stopped):
        write(resolved, recorder)

    assert chat.requests[0].hung_up.wait(60)
    assert len(recorder.tokens) == (sent > 0), "what was streamed before the stop is still counted"


@pytest.mark.parametrize(
    "reply", [Reply("Answer", reasoning="Secret"), Reply(["<th", "ink>Sec", "ret</", "think>\n\nAns", "wer"])]
)
def test_reasoning_is_never_shown(chat, resolved, reply):
    chat.script("answer", reply)
    recorder = Recorder()

    assert write(resolved, recorder).text == recorder.shown == "Answer"


def test_reasoning_with_only_a_closing_tag_is_withdrawn_and_next_time_held_back(chat, resolved):
    chat.always("answer", Reply(["Secret", "</think>", "Answer"], delay=0.01))
    first, second = Recorder(), Recorder()

    assert write(resolved, first).text == first.text == "Answer"
    assert write(resolved, second).text == second.shown == "Answer"


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1}',
        '```json\n{"a": 1}\n```',
        'Like {"a": <n>} or {}? Here: {"a": 1}. Bye',
        '<think>{"b": 22}</think>{"a": 1}',
    ],
)
def test_json_is_found_wherever_it_is(chat, resolved, text):
    chat.script("answer", text)

    assert Client(resolved).json(SYSTEM, "Hello") == {"a": 1}


def test_refused_parameters_are_done_without_and_remembered(chat, resolved):
    chat.refuses = {"response_format", "stream_options", "temperature"}
    client = Client(replace(resolved, temperature=0))

    assert client.json(SYSTEM, "Hello") == {}
    asked = len(chat.requests)
    assert client.json(SYSTEM, "Hello") == {}
    assert len(chat.requests) == asked + 1


@pytest.mark.parametrize("chat", ["openai"], indirect=True)
def test_json_mode_refused_in_other_words_and_the_newer_length_parameter(chat, resolved):
    chat.refuses = {"max_tokens"}
    chat.script("answer", Reply(status=422, error="Grammar sampling is not supported"))

    assert Client(resolved).json(SYSTEM, "Hello") == {}
    assert "response_format" in chat.requests[0].body
    assert chat.requests[-1].body.keys() == {"model", "messages", "stream", "stream_options", "max_completion_tokens"}


@pytest.mark.parametrize("prompt", ["A sentence of some paper. " * 1000, "论文中的一句话。" * 1000], ids=["en", "zh"])
def test_a_silently_truncated_prompt_is_noticed(chat, resolved, prompt):
    chat.script("answer", Reply(), Reply(prompt_tokens=2048), Reply("{}", prompt_tokens=2048))

    assert not write(resolved, user=prompt).prompt_cut
    assert write(resolved, user=prompt).prompt_cut
    with pytest.raises(ChatError, match="model_context_exceeded"):
        Client(resolved).json(SYSTEM, prompt)
