"""A chat model as a run's threads see it: blocking calls that stop when the run does."""

import asyncio
import contextlib
import queue
import time
from collections.abc import Callable
from typing import Any

import httpx2

from citedrag.crypto import scrub
from citedrag.providers.chat import connection
from citedrag.providers.chat.protocols import WIRES, Progress
from citedrag.providers.chat.reasoning import AnswerFilter
from citedrag.providers.chat.replies import json_object
from citedrag.providers.chat.types import ChatError, Reply, Resolved, Sink, estimate_tokens
from citedrag.text import storable

STOP_CHECK_SECONDS = 0.25
WAITING_REPORT_SECONDS = 5
CONNECT_SECONDS = 10
LINGER_SECONDS = 3  # for the token counts, from a server that has said all and keeps the connection open
LONGEST_DETAIL = 300
# No server cuts a prompt to less than this; a smaller count is a placeholder, or leaves out what was cached.
SMALLEST_CONTEXT = 250
# No token is this long on average, so a reply past it comes from a server that ignores the length limit.
LONGEST_TOKEN = 20

# Models whose replies close a think tag that they never opened.
_starts_thinking: set[tuple[str, str]] = set()


class Meter:
    """Told about a client's calls. This one does nothing; a run's enforces its cancel and its budget."""

    def before_call(self) -> None: ...

    def check_stop(self) -> None: ...

    def still_waiting(self) -> None: ...

    def after_call(self, model: str, tokens: int) -> None: ...


class Client:
    def __init__(self, resolved: Resolved, meter: Meter | None = None) -> None:
        self.model = resolved.model
        self.judges = resolved.judges
        self.prompt_tokens = resolved.context_tokens - resolved.answer_tokens
        self._resolved = resolved
        self._meter = meter or Meter()
        self._refused: set[str] = set()
        self._loop, http = connection.shared()
        # Silence is timed in `_receive`, where keep-alive comments do not count as a sign of life.
        self._wire = WIRES[resolved.protocol](resolved, http, httpx2.Timeout(None, connect=CONNECT_SECONDS))

    def write(self, system: str, user: str, sink: Sink | None = None) -> Reply:
        return self._call(system, user, sink, as_json=False)

    def json(self, system: str, user: str) -> dict[str, Any]:
        reply = self._call(system, user, None, as_json=True)
        if reply.prompt_cut:
            raise ChatError("model_context_exceeded")
        return json_object(reply.text)

    def _call(self, system: str, user: str, sink: Sink | None, as_json: bool) -> Reply:
        self._meter.before_call()
        while True:
            options = self._options(as_json)
            try:
                return self._attempt(storable(system), storable(user), sink, options)
            except ChatError as error:
                failure = error
            if not (refused := _refused_option(failure, options)):
                # Raised out here so that it has no context, which would hold the server's words with the key in them.
                raise ChatError(failure.code, self._presentable(failure.detail))
            self._refused.add(refused)

    def _options(self, as_json: bool) -> dict[str, Any]:
        options = self._wire.options(as_json)
        if "max_tokens" in self._refused:  # OpenAI's reasoning models know only the newer name
            options["max_completion_tokens"] = options["max_tokens"]
        return {name: value for name, value in options.items() if value is not None and name not in self._refused}

    def _attempt(self, system: str, user: str, sink: Sink | None, options: dict[str, Any]) -> Reply:
        endpoint = (self._resolved.destination, self.model)
        answer, progress, received = AnswerFilter(sink, endpoint in _starts_thinking), Progress(), []

        def take(text: str) -> None:
            received.append(text)
            answer.feed(storable(text))

        try:
            self._receive(system, user, options, progress, take)
        finally:
            if received or progress.prompt_tokens:
                self._meter.after_call(self.model, _tokens_used(progress, system + user, "".join(received)))
        if progress.failure or not progress.finished:
            raise ChatError(progress.failure or "model_cut_short")
        if not (text := answer.finish()):
            raise ChatError("model_empty")
        (_starts_thinking.add if answer.closed_unopened else _starts_thinking.discard)(endpoint)
        return Reply(text, prompt_cut=SMALLEST_CONTEXT <= progress.prompt_tokens < _fewest_tokens(system + user))

    def _receive(
        self, system: str, user: str, options: dict[str, Any], progress: Progress, take: Callable[[str], None]
    ) -> None:
        arrivals: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        task = asyncio.run_coroutine_threadsafe(
            connection.converse(self._wire, system, user, options, progress, arrivals.put), self._loop
        )
        task.add_done_callback(lambda _task: arrivals.put(None))
        heard = reported = time.monotonic()
        room = self._resolved.answer_tokens * LONGEST_TOKEN
        try:
            while True:
                self._meter.check_stop()
                pieces = _drain(arrivals)
                if pieces and pieces != [None]:
                    take(text := "".join(filter(None, pieces)))
                    heard, room = time.monotonic(), room - len(text)
                if room < 0:
                    raise ChatError("model_length_limit")
                if None in pieces:
                    return task.result()
                silence = time.monotonic() - heard if not pieces else 0
                if progress.finished and silence > LINGER_SECONDS and arrivals.empty():
                    return None
                if silence > self._resolved.stall_seconds:
                    raise progress.backing_off or ChatError("model_stalled")
                if time.monotonic() - reported > WAITING_REPORT_SECONDS:
                    reported = time.monotonic()
                    self._meter.still_waiting()
        finally:
            task.cancel()

    def _presentable(self, detail: str) -> str:
        return " ".join(scrub(storable(detail), self._resolved.api_key).split())[:LONGEST_DETAIL]


def _drain(arrivals: queue.SimpleQueue[str | None]) -> list[str | None]:
    pieces = []
    with contextlib.suppress(queue.Empty):
        pieces.append(arrivals.get(timeout=STOP_CHECK_SECONDS))
        while not arrivals.empty():
            pieces.append(arrivals.get())
    return pieces


def _refused_option(error: ChatError, options: dict[str, Any]) -> str | None:
    """The parameter to do without. Servers word a refused JSON mode in too many ways to match."""
    if error.code == "model_request_refused" and (named := [name for name in options if name in error.detail]):
        return named[0]
    if error.code in ("model_request_refused", "model_server_error") and "response_format" in options:
        return "response_format"
    return None


def _tokens_used(progress: Progress, prompt: str, reply: str) -> int:
    """The server's own count, or an estimate where it gave none or the reply broke off before it."""
    counted = progress.reply_tokens if progress.finished else 0
    written = counted or estimate_tokens(reply) + progress.reasoning // 3
    return max(0, (progress.prompt_tokens or estimate_tokens(prompt)) + written)


def _fewest_tokens(text: str) -> float:
    """Below what any vocabulary needs: nearly a token for each word, and one for three Chinese characters."""
    return 0.9 * len(text.split()) + sum(character > "\u3000" for character in text) / 3
