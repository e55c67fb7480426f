"""Answers as blocks of styled text. Writers build their format from these, so no markup passes through unread."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _
from markdown_it.tree import SyntaxTreeNode

from runs import wording
from runs.checks.markers import markers
from runs.models import Citation, Run
from runs.rendering.markdown import parse
from runs.research import tables

_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")


@dataclass(frozen=True)
class Text:
    text: str
    style: frozenset[str] = frozenset()  # strong, em, code, maths, mark


Inline = Text | list[Citation]


@dataclass(frozen=True)
class Block:
    kind: str  # heading, paragraph, code, table
    inlines: list[Inline] = field(default_factory=list)
    level: int = 0  # of a heading, or how deep in lists a paragraph is
    bullet: str = ""  # of a list item's first paragraph: "-" or "3."
    quoted: bool = False
    rows: list[list[list[Inline]]] = field(default_factory=list)


def styled(text: str, *styles: str) -> Text:
    return Text(text, frozenset(styles))


def marks(claims: Sequence[Mapping[str, Any]]) -> list[str]:
    return [f"{wording.verdict(each)}: {wording.reason(each)}" for each in claims if each["verdict"] != "supported"]


def correction_mark(cell: tables.Cell) -> str:
    author = cell.correction and cell.correction.author
    return _("Corrected by %(name)s") % {"name": author} if author else _("Corrected")


def of_runs(runs: Sequence[Run]) -> Iterator[Block]:
    for run in runs:
        if len(runs) > 1:
            yield Block("heading", [Text(run.question)], level=1)
        citations = {each.number: each for each in run.citations.all()}
        for notice in run.message.notices:
            yield Block("paragraph", [styled(wording.notice(notice), "em")])
        if tables.has_table(run):
            yield _table(tables.load(run), citations)
        else:
            text = run.message.text[: run.message.extra.get("references_start")]
            yield from _Reader(text, run.message.claims, citations).blocks()
        if run.model:
            yield Block("paragraph", [styled(_("Written by %(model)s.") % {"model": run.model}, "em")])


def _table(table: tables.Table, citations: Mapping[int, Citation]) -> Block:
    def content(cell: tables.Cell) -> list[Inline]:
        if cell.correction:
            return [Text(f"{cell.value} "), styled(correction_mark(cell), "mark")]
        if not cell.text:
            return [styled(cell.value, "em")]
        return [each for block in _Reader(cell.text, cell.claims, citations).blocks() for each in block.inlines]

    heading: list[list[Inline]] = [[Text(each)] for each in (_("Paper"), *table.columns)]
    rows: list[list[list[Inline]]] = [[[Text(row.title)], *map(content, row.cells)] for row in table.rows]
    return Block("table", rows=[heading, *rows])


class _Reader:
    """Puts placeholders where citations and marks go, parses the Markdown, and resolves them in its text."""

    def __init__(self, text: str, claims: Sequence[Mapping[str, Any]], citations: Mapping[int, Citation]) -> None:
        text = text.replace("\ue000", "\ufffd")
        edits: list[tuple[int, int, Inline]] = []
        for marker in markers(text):
            if cited := marker["number"].isdigit() and citations.get(int(marker["number"])):
                if (
                    edits
                    and isinstance(group := edits[-1][2], list)
                    and not text[edits[-1][1] : marker.start()].strip()
                ):
                    edits[-1] = (edits[-1][0], marker.end(), [*group, cited])
                else:
                    edits.append((marker.start(), marker.end(), [cited]))
        edits += [(claim["end"], claim["end"], styled(mark, "mark")) for claim in claims for mark in marks([claim])]
        edits.sort(key=lambda edit: edit[:2])
        pieces, position = [], 0
        for index, (start, end, _inline) in enumerate(edits):
            pieces += [text[position:start].rstrip(" "), f" \ue000{index}\ue001"]
            position = max(position, end)
        self._inserts = [inline for _start, _end, inline in edits]
        self._tree = SyntaxTreeNode(parse("".join(pieces) + text[position:]))

    def blocks(self) -> Iterator[Block]:
        return self._blocks(self._tree, Block("paragraph"))

    def _blocks(self, parent: SyntaxTreeNode, inside: Block) -> Iterator[Block]:
        for node in parent.children:
            match node.type:
                case "heading":
                    yield Block("heading", list(self._inlines(node)), level=max(2, int(node.tag[1])))
                case "paragraph":
                    yield replace(inside, inlines=list(self._inlines(node)))
                case "blockquote":
                    yield from self._blocks(node, replace(inside, quoted=True))
                case "bullet_list" | "ordered_list":
                    for item in node.children:
                        bullet = f"{item.info}." if item.info else "-"
                        yield from self._blocks(item, replace(inside, level=inside.level + 1, bullet=bullet))
                case "table":
                    lines = [row for part in node.children for row in part.children]
                    yield Block("table", rows=[[list(self._inlines(cell)) for cell in row.children] for row in lines])
                case "math_block":
                    yield replace(inside, inlines=list(self._resolved(node.content.strip(), frozenset(["maths"]))))
                case "fence" | "code_block":
                    yield Block("code", [Text(_PLACEHOLDER.sub("", node.content).rstrip())])
            inside = replace(inside, bullet="")

    def _inlines(self, parent: SyntaxTreeNode, style: frozenset[str] = frozenset()) -> Iterator[Inline]:
        for node in parent.children:
            if node.type in ("inline", "strong", "em", "s"):
                yield from self._inlines(node, style | ({node.type} - {"inline"}))
            elif node.type.endswith("break"):
                yield Text(" ")
            else:
                own = {"code"} if node.type == "code_inline" else {"maths"} if node.type.startswith("math") else set()
                yield from self._resolved(node.content, style | own)

    def _resolved(self, content: str, style: frozenset[str]) -> Iterator[Inline]:
        for at, piece in enumerate(_PLACEHOLDER.split(content)):
            if at % 2 and int(piece) < len(self._inserts):
                yield self._inserts[int(piece)]
            elif piece:
                yield Text(piece, style)
