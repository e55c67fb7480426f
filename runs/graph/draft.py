"""Turns a model's text into an answer as it streams: its markers, in any spelling, become our citation numbers."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from runs.checks.markers import INLINE_MATHS, INVENTED, LONGEST_MATHS, VERBATIM
from runs.graph.cited import Numbering
from runs.graph.context import Sentence
from runs.graph.prompts import NOT_FOUND

LONGEST_RANGE = 30

_OPEN, _CLOSE = r"(?:\\\[|\[(?P<doubled>\[)?|[【［])", r"(?(doubled)\])(?:\\\]|[\]】］])"
_ITEM = r"(?:\^|(?i:sources?|evidence|sentences?|refs?\.?|s) ?)?\d{1,9}"
_BETWEEN = r" ?(?:[,;，、；]|[-–—~]|,? ?and) ?"
_TOKEN = re.compile(rf"{_OPEN} ?(?P<numbers>{_ITEM}(?:{_BETWEEN}{_ITEM})*)(?:†[^\]】\n]{{0,30}})? ?{_CLOSE}|{VERBATIM}")
_START = re.compile(r"[\[【［\\`$]")
# The start of a token whose end has not arrived, or that one more character could change.
_UNFINISHED = re.compile(
    rf"(?:{_OPEN}[^\]】］\n]{{0,200}}\]?|\\|`{{1,2}}|```(?s:(?!```).)*|`[^`\n]*"
    rf"|\$\$[^$]{{0,{LONGEST_MATHS}}}\$?|\$(?:{INLINE_MATHS}\$?)?"
    rf"|\\\((?s:(?!\\\)).){{0,{LONGEST_MATHS + 1}}}|\\\[(?s:(?!\\\]).){{0,{LONGEST_MATHS + 1}}})\Z"
)
_RANGE = re.compile(r"(\d+)(?: ?[-–—~] ?\D{0,10}(\d+))?")
_DECORATION = " \n*_`\"'"


class Draft:
    """A `Sink`. The text is the same however it is cut into chunks, and what was emitted adds up to it."""

    def __init__(self, shown: Sequence[Sentence], emit: Callable[[str, dict[str, Any]], None] | None = None) -> None:
        self._shown = shown
        self._emit = emit
        self._clear()

    def write(self, text: str) -> None:
        self._pending += text
        if self.text or not self._may_be_refusal():
            self._advance(final=False)

    def reset(self) -> None:
        if self.text and self._emit:
            self._emit("answer_reset", {})
        self._clear()

    def finish(self) -> bool:
        """False if the model said that the evidence holds no answer."""
        if not self.text and self._pending.lstrip(_DECORATION).startswith(NOT_FOUND):
            return False
        self._advance(final=True)
        return True

    def _clear(self) -> None:
        self.text = self._pending = ""
        self.numbering = Numbering()

    def _may_be_refusal(self) -> bool:
        return NOT_FOUND.startswith(self._pending.lstrip(_DECORATION)[: len(NOT_FOUND)])

    def _advance(self, final: bool) -> None:
        pending, position, ready = self._pending, 0, []
        while start := _START.search(pending, position):
            ready.append(pending[position : start.start()])
            position = start.start()
            if not final and _UNFINISHED.match(pending, position):
                break
            token = _TOKEN.match(pending, position)
            ready.append(self._rewritten(token) if token else start[0])
            position = (token or start).end()
        else:
            ready.append(pending[position:])
            position = len(pending)
        self._pending = pending[position:]
        if text := "".join(ready):
            self.text += text
            if self._emit:
                self._emit("answer_delta", {"text": text})

    def _rewritten(self, token: re.Match[str]) -> str:
        if not token["numbers"]:
            return token[0]
        ranges = [(int(first), int(last or first)) for first, last in _RANGE.findall(token["numbers"])]
        is_interval = len(ranges) > 1 and ranges[0][0] == 0
        if is_interval or (len(ranges) == 1 and 1800 <= ranges[0][0] <= 2100):
            return f"\\[{token['numbers']}\\]"
        return "".join(dict.fromkeys(marker for first, last in ranges for marker in self._markers(first, last)))

    def _markers(self, first: int, last: int) -> list[str]:
        if not 0 <= last - first <= LONGEST_RANGE:
            return [INVENTED]
        return [
            f"[{self.numbering.cite(self._shown[number - 1])}]" if 1 <= number <= len(self._shown) else INVENTED
            for number in range(first, last + 1)
        ]
