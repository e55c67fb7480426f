"""Pandoc's Markdown. The references are in the file's own header, so `pandoc --citeproc` needs nothing else."""

import json
import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from runs.exports.bibliography import Bibliography, cautions, locator
from runs.exports.outline import Block, Inline, Text
from runs.models import Citation

_SPECIAL = re.compile(r"[\\`*_\[\]<>@$^~|#&{}]|(?<=-)-")
_BLOCK_START = re.compile(r"\A(\(?\w{1,9}(?=[.)](?:\s|\Z))|(?=[-+:%=]))")
_PLAIN_KEY = re.compile(r"\w+(?:[:.+/-]\w+)*")
_WRAPPERS = {"em": "*", "strong": "**", "s": "~~"}


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", re.sub(r"\s+", " ", text))


def write(title: str, blocks: Iterable[Block], bibliography: Bibliography) -> str:
    lines = ["---", f"title: {_yaml(title)}"]
    if bibliography.items:
        lines += [f"reference-section-title: {_yaml(_('References'))}", "references:"]
        lines += [f"- {_yaml(item)}" for item in bibliography.items]
    return "\n\n".join(["\n".join([*lines, "---"]), *(_block(each, bibliography) for each in blocks)]) + "\n"


def _yaml(value: Any) -> str:
    """JSON is YAML. Pandoc reads the header's strings as Markdown too."""

    def escaped(each: Any) -> Any:
        if isinstance(each, dict):
            return {name: escaped(inner) for name, inner in each.items()}
        if isinstance(each, list):
            return list(map(escaped, each))
        return (
            _start_safely(escape("".join(filter(str.isprintable, " ".join(each.split())))))
            if type(each) is str
            else each
        )

    return json.dumps(escaped(value), ensure_ascii=False)


def _start_safely(line: str) -> str:
    return _BLOCK_START.sub(r"\1\\", line.strip())


def _fenced(text: str, least: int, gap: str) -> str:
    fence = "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{gap}{text}{gap}{fence}"


def _block(block: Block, bibliography: Bibliography) -> str:
    if block.kind == "code":
        return _fenced("".join(each.text for each in block.inlines if isinstance(each, Text)), 3, "\n")
    if block.kind == "table":
        heading, *rows = (f"| {' | '.join(_line(cell, bibliography) for cell in row)} |" for row in block.rows)
        return "\n".join([heading, f"|{' --- |' * len(block.rows[0])}", *rows])
    line = _start_safely(_line(block.inlines, bibliography))
    if block.kind == "heading":
        return f"{'#' * block.level} {line}"
    indent = "    " * (block.level - 1) + f"{block.bullet:<3} " if block.level else ""
    return f"{indent}{'> ' if block.quoted else ''}{line}"


def _line(inlines: list[Inline], bibliography: Bibliography) -> str:
    pieces = []
    for style, group in groupby(inlines, lambda each: each.style if isinstance(each, Text) else None):
        if style is None:
            cited = dict.fromkeys(_cite(one, bibliography) for each in group if isinstance(each, list) for one in each)
            pieces.append(f"[{'; '.join(cited)}]")
        else:
            pieces.append(_styled("".join(each.text for each in group if isinstance(each, Text)), style))
    # A bracket straight after a citation would turn it into a link.
    return "".join(re.sub(r"\A\(", r"\\(", piece) for piece in pieces)


def _styled(text: str, style: frozenset[str]) -> str:
    if "mark" in style:
        return f"**\\[{escape(text)}\\]**"
    if "code" in style:
        return _fenced(text, 1, " " if "`" in text else "")
    if "maths" in style:
        return "${}$".format(" ".join(text.replace("$", "").split()).rstrip("\\"))
    wrapper = "".join(sign for name, sign in _WRAPPERS.items() if name in style)
    return re.sub(r"\S(?:.*\S)?", lambda match: f"{wrapper}{match[0]}{wrapper[::-1]}", escape(text))


def _cite(citation: Citation, bibliography: Bibliography) -> str:
    key, place = bibliography.item(citation)["id"], escape(locator(citation)).replace(";", ",")
    parts = [f"@{key}" if _PLAIN_KEY.fullmatch(key) else f"@{{{key}}}"]
    if place:
        parts.append(place if re.fullmatch(r"p\. \d+", place) else f"{{{place}}}")
    return ", ".join([*parts, *cautions(citation)])
