"""Citation markers in an answer's Markdown. Brackets in code and maths are not markers."""

import re
from collections.abc import Iterator

INVENTED = "[?]"
LONGEST_MATHS = 1_000

# Dollars follow Pandoc's rule, so that "$5 [1] or $6 [2]" is not maths. Streaming waits for the closing dollar,
# so after what may be a price it does not wait long.
INLINE_MATHS = r"(?:\d[^$\n]{0,40}|[^$\s\d][^$\n]{0,300})"
VERBATIM = (
    r"```(?s:.*?)```"
    r"|`[^`\n]+`"
    rf"|\$\$[^$]{{1,{LONGEST_MATHS}}}\$\$"
    rf"|\${INLINE_MATHS}(?<![\s\\])\$(?!\d)"
    rf"|\\\((?s:.{{1,{LONGEST_MATHS}}}?)\\\)"
    rf"|\\\[(?s:.{{1,{LONGEST_MATHS}}}?)\\\]"
    r"|\\[\\$`]"
)
_VERBATIM_OR_MARKER = re.compile(rf"{VERBATIM}|\[(?P<number>\d+|\?)\]")
_SPECIAL = re.compile(r"[\\`*\[\]$|~]|(?<![^\W_])_|_(?![^\W_])|<(?=[A-Za-z/!?])|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"\A(\d+(?=[.)](?:\s|\Z))|(?=[#>+=-]))")


def markers(text: str) -> Iterator[re.Match[str]]:
    """Each `[n]` and `[?]`; its group `number` is the inside."""
    return (match for match in _VERBATIM_OR_MARKER.finditer(text) if match["number"])


def without_markers(text: str) -> str:
    kept, position = [], 0
    for marker in markers(text):
        kept.append(text[position : marker.start()].rstrip())
        position = marker.end()
    return "".join([*kept, text[position:]])


def escape(text: str) -> str:
    """Text as one line of Markdown that shows exactly that text, so that a paper's own "[12]" cites nothing."""
    return _BLOCK_START.sub(r"\1\\", _SPECIAL.sub(r"\\\g<0>", " ".join(text.split())))
