import math
from dataclasses import dataclass, field
from typing import Any, Protocol
from uuid import UUID

# More evidence than this costs more, and is read worse, without making an answer better.
MOST_EVIDENCE_TOKENS = 8_000


@dataclass(frozen=True, kw_only=True)
class Resolved:
    """One model at one address, with all that a call needs."""

    profile_id: UUID | None = None
    name: str
    protocol: str
    destination: str
    model: str
    api_key: str = field(default="", repr=False)
    temperature: float | None = None
    context_tokens: int
    answer_tokens: int
    stall_seconds: float
    judges: bool = True


class ChatError(Exception):
    """A failed call. `code` is worded by `providers.wording`; `detail` is the server's own words, without the key."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    @property
    def is_about_the_reply(self) -> bool:
        """The server works, but this reply was of no use. A step that can do without it may go on."""
        return self.code in ("model_bad_json", "model_empty", "model_length_limit", "model_context_exceeded")


class Sink(Protocol):
    """Takes a reply as it arrives."""

    def write(self, text: str) -> None: ...

    def reset(self) -> None:
        """What was written so far turned out to be the model's reasoning."""


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_cut: bool = False  # the server read far fewer tokens than were sent


class Chat(Protocol):
    """A run's chat model. Calls raise ChatError, and may be made from several threads."""

    model: str
    judges: bool
    prompt_tokens: int  # the room for a prompt

    def write(self, system: str, user: str, sink: Sink | None = None) -> Reply: ...

    def json(self, system: str, user: str) -> dict[str, Any]:
        """The JSON object in the reply, wherever the model put it. The prompt must ask for JSON."""


def estimate_tokens(text: str) -> int:
    """On the high side for any vocabulary: numbers and terms split finely, and a Chinese character can be two."""
    return math.ceil(len(text.encode(errors="replace")) / 3 + 0.5 * (len(text) - len(text.encode("ascii", "ignore"))))
