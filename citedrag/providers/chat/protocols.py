"""The two wire protocols. The vendors' SDKs make the request, with its retries; each is imported on first use.

Events are read as plain JSON: building an SDK object for every token costs more than all else in a streaming run.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol

import httpx2

from citedrag.providers.chat.types import ChatError, Resolved

RETRIES = 3
# Given no key, an SDK would take one from its own environment variables and send it to this server.
NO_KEY = "none"


@dataclass
class Progress:
    """What a reply has said about itself so far."""

    finished: bool = False
    failure: str = ""
    prompt_tokens: int = 0
    reply_tokens: int = 0
    reasoning: int = 0  # characters
    backing_off: ChatError | None = None  # the reply that the SDK is waiting to try again after


class Wire(Protocol):
    sdk: ModuleType

    def request(self, system: str, user: str, options: dict[str, Any]) -> Any:
        """An async context manager that gives the SDK's unread response."""

    def options(self, as_json: bool) -> dict[str, Any]:
        """Parameters that some servers refuse."""

    def read(self, event: dict[str, Any], progress: Progress) -> str:
        """The answer text in one event, or in a whole reply."""


class OpenAIWire:
    FAILURES = {
        "length": "model_length_limit",
        "content_filter": "model_declined",
        "error": "model_cut_short",
        "abort": "model_cut_short",
        "insufficient_system_resource": "model_cut_short",
    }

    def __init__(self, resolved: Resolved, http: httpx2.AsyncClient, timeout: httpx2.Timeout) -> None:
        import openai

        self.sdk: ModuleType = openai
        self._resolved = resolved
        self._api = openai.AsyncOpenAI(
            base_url=resolved.destination,
            api_key=resolved.api_key or NO_KEY,
            http_client=http,
            timeout=timeout,
            max_retries=RETRIES,
            default_headers=dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.omit),  # type: ignore[arg-type]
        ).chat.completions.with_streaming_response

    def request(self, system: str, user: str, options: dict[str, Any]) -> Any:
        return self._api.create(
            model=self._resolved.model,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
            stream=True,
            extra_body=options,
        )

    def options(self, as_json: bool) -> dict[str, Any]:
        return {
            "max_tokens": self._resolved.answer_tokens,
            "temperature": self._resolved.temperature,
            "stream_options": {"include_usage": True},
            "response_format": {"type": "json_object"} if as_json else None,
        }

    def read(self, event: dict[str, Any], progress: Progress) -> str:
        if usage := event.get("usage"):
            progress.prompt_tokens = int(usage.get("prompt_tokens") or 0)
            progress.reply_tokens = int(usage.get("completion_tokens") or 0)
        choice = (event.get("choices") or [{}])[0]
        delta = choice.get("delta") or choice.get("message") or {}
        if reason := choice.get("finish_reason"):
            progress.finished = True
            progress.failure = progress.failure or self.FAILURES.get(reason, "")
        if delta.get("refusal"):
            progress.failure = "model_declined"
        progress.reasoning += len(delta.get("reasoning_content") or delta.get("reasoning") or "")
        content = delta.get("content") or ""
        return content if isinstance(content, str) else _text_of_blocks(content, progress)


class AnthropicWire:
    FAILURES = {
        "max_tokens": "model_length_limit",
        "model_context_window_exceeded": "model_length_limit",
        "refusal": "model_declined",
        "pause_turn": "model_cut_short",
    }
    PROMPT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")

    def __init__(self, resolved: Resolved, http: httpx2.AsyncClient, timeout: httpx2.Timeout) -> None:
        import anthropic

        self.sdk: ModuleType = anthropic
        self._resolved = resolved
        self._api = anthropic.AsyncAnthropic(
            base_url=resolved.destination,
            api_key=resolved.api_key or NO_KEY,
            http_client=http,
            timeout=timeout,
            max_retries=RETRIES,
            open_telemetry=False,
        ).messages.with_streaming_response

    def request(self, system: str, user: str, options: dict[str, Any]) -> Any:
        return self._api.create(
            model=self._resolved.model,
            max_tokens=self._resolved.answer_tokens,
            system=system,
            messages=[{"role": "user", "content": user}],
            stream=True,
            extra_body=options,
        )

    def options(self, as_json: bool) -> dict[str, Any]:
        return {"temperature": self._resolved.temperature}

    def read(self, event: dict[str, Any], progress: Progress) -> str:
        message, delta = event.get("message") or event, event.get("delta") or {}
        if usage := message.get("usage"):
            counted = sum(int(usage.get(name) or 0) for name in self.PROMPT_COUNTS)
            progress.prompt_tokens = max(progress.prompt_tokens, counted)
            progress.reply_tokens = int(usage.get("output_tokens") or 0)
        if reason := delta.get("stop_reason") or message.get("stop_reason"):
            progress.finished = True
            progress.failure = self.FAILURES.get(reason, "")
        return _text_of_blocks(message.get("content") or [event.get("content_block") or delta], progress)


WIRES: dict[str, type[OpenAIWire | AnthropicWire]] = {"openai": OpenAIWire, "anthropic": AnthropicWire}


def _text_of_blocks(blocks: list[dict[str, Any]], progress: Progress) -> str:
    progress.reasoning += sum(len(block.get("thinking") or "") for block in blocks)
    return "".join(block["text"] for block in blocks if block.get("type") in ("text", "text_delta"))


def status_failure(status: int, body: object) -> ChatError:
    detail = server_message(body)
    if status in (400, 413, 422, 500) and (status == 413 or _is_about_context(detail.lower())):
        return ChatError("model_context_exceeded", detail)
    codes = {401: "model_key_refused", 403: "model_key_refused", 402: "model_rate_limited", 429: "model_rate_limited"}
    if status in (404, 405) or status < 400:
        return ChatError("model_not_found", f"HTTP {status} {detail}")
    fallback = "model_server_error" if status >= 500 else "model_request_refused"
    return ChatError(codes.get(status, fallback), f"HTTP {status} {detail}")


def server_message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        body = inner
    return str(body or "")


def _is_about_context(message: str) -> bool:
    return any(
        phrase in message for phrase in ("context length", "context size", "context window", "prompt is too long")
    )
