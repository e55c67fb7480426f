"""Keeps reasoning in think tags out of a reply, however the tags fall across chunks."""

import re

from citedrag.providers.chat.types import Sink

TAGS = [f"<{slash}{name}>" for name in ("think", "thinking", "thought", "reasoning") for slash in ("", "/")]
TAGS += ["[THINK]", "[/THINK]"]
_TAG = re.compile("(" + "|".join(map(re.escape, TAGS)) + ")")
_UNFINISHED_TAG = re.compile(
    "(?:" + "|".join(sorted({re.escape(tag[:end]) for tag in TAGS for end in range(1, len(tag))})) + r")\Z"
)


class AnswerFilter:
    """Some chat templates open the tag in the prompt, so that the reply only closes it.

    That is seen only at the closing tag, when the sink is reset. With `starts_thinking`, text waits for that tag.
    """

    def __init__(self, sink: Sink | None, starts_thinking: bool = False) -> None:
        self.closed_unopened = False
        self._sink = sink
        self._holding = starts_thinking
        self._thinking = False
        self._pending = ""
        self._parts: list[str] = []

    def feed(self, chunk: str) -> None:
        text = self._pending + chunk
        unfinished = _UNFINISHED_TAG.search(text)
        self._pending = unfinished[0] if unfinished else ""
        for piece in _TAG.split(text[: len(text) - len(self._pending)]):
            if piece not in TAGS:
                self._keep(piece)
            elif piece[1] != "/":
                self._thinking = True
            else:
                self._close_tag()

    def finish(self) -> str:
        self._keep(self._pending)
        answer = "".join(self._parts)
        if self._holding and self._sink:
            self._sink.write(answer)
        return answer

    def _keep(self, text: str) -> None:
        text = text if self._parts else text.lstrip()
        if text and not self._thinking:
            self._parts.append(text)
            if self._sink and not self._holding:
                self._sink.write(text)

    def _close_tag(self) -> None:
        if not self._thinking:
            self.closed_unopened = True
            if self._sink and self._parts and not self._holding:
                self._sink.reset()
            self._parts.clear()
        elif self._holding and self._sink and self._parts:
            self._sink.write("".join(self._parts))
        self._thinking = self._holding = False
