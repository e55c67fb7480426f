"""A model's Markdown as HTML.

Raw HTML, links and images are not parsed at all, so they stay text: nothing that a paper talks the model into
writing can load or lead to an outside address.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from runs.checks.markers import INVENTED
from runs.rendering.maths import mathml

MARKER = re.compile(r"\[(\d{1,6})\]")
INVENTED_CITATION = '<span class="cite flagged">?</span>'
LINE_END = re.compile(r"\r\n?|\n")
# Square brackets are maths only when they end a line and hold more than a number: papers quote "\[12\]" too.
BRACKET_MATHS = re.compile(
    r"\\\((?P<inline>.{1,1000}?)\\\)|(?<!\S)\\\[(?![\d,– -]*\\\])(?P<block>.{1,4000}?)\\\] *$", re.S | re.M
)
ESCAPE = re.compile(rf"{BRACKET_MATHS.pattern}|\$[^$\n]+(?<![\s\\])\$|\\(?P<character>[!-/:-@\[-`{{-~])", re.M)
LEAVES = {"text", "text_special", "code_inline", "math_inline", "math_inline_double"}

Cite = Callable[[int], str]


@dataclass(frozen=True)
class Span:
    """A stretch of the source, shown with a CSS class and followed by some HTML."""

    start: int
    end: int
    css_class: str
    after: str


def _bracket_maths(state: StateInline, silent: bool) -> bool:
    match = BRACKET_MATHS.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        token = state.push("math_inline" if match["inline"] else "math_inline_double", "math", 0)
        token.content = match["inline"] or match["block"]
    state.pos = match.end()
    return True


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # Without text_join, an escaped bracket stays a token of its own and cannot be taken for a citation.
    parser.disable(["link", "image", "autolink", "reference", "text_join"])
    parser.inline.ruler.before("escape", "bracket_maths", _bracket_maths)
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    return parser


_parser = _build_parser()


def parse(source: str) -> list[Token]:
    return _parser.parse(source)


def unescaped(source: str) -> str:
    """The source as people would paste it: "\\*" is an asterisk again, and maths keeps its backslashes."""
    return ESCAPE.sub(lambda match: match["character"] or match[0], source)


def inert_citation(number: int) -> str:
    return format_html('<span class="cite">{}</span>', number)


def render(source: str, cite: Cite = inert_citation, spans: Sequence[Span] = ()) -> SafeString:
    tokens = parse(source)
    line_starts = [0, *(match.end() for match in LINE_END.finditer(source)), len(source)]
    leaves = list(_locate_leaves(source, tokens, line_starts))
    _write_leaves(leaves, cite, sorted(spans, key=lambda span: span.start))
    for token in tokens:
        _adapt_block(token)
    return mark_safe(_parser.renderer.render(tokens, _parser.options, {}))


def render_draft(source: str) -> tuple[SafeString, SafeString, int]:
    """Text still being written: its finished blocks, its open end, and the number of lines that are finished.

    The page keeps the finished part and sends only the rest next time, so a long answer is not rendered over and over.
    """
    starts = [token.map[0] for token in parse(source) if token.level == 0 and token.map]
    lines = LINE_END.split(source)
    # A block on the last, partial line may yet turn out to belong to the one before it ("2" becoming "2. Next").
    finished = max((start for start in starts if start < len(lines) - 1), default=0)
    return render("\n".join(lines[:finished])), render("\n".join(lines[finished:])), finished


def _locate_leaves(source: str, tokens: list[Token], line_starts: list[int]) -> Iterator[tuple[int, Token]]:
    """markdown-it keeps only line numbers, so find each piece of text again, in order, within its lines."""
    position = 0
    for block in tokens:
        if not (block.children and block.map):
            continue
        position = max(position, line_starts[block.map[0]])
        for leaf in block.children:
            if leaf.type in LEAVES and leaf.content:
                written = leaf.markup if leaf.type == "text_special" else leaf.content
                found = source.find(written, position, line_starts[block.map[1]])
                yield max(found, position), leaf
                if found >= 0:
                    position = found + len(written)


def _write_leaves(leaves: list[tuple[int, Token]], cite: Cite, spans: list[Span]) -> None:
    starts = [span.start for span in spans]
    edges = sorted({*starts, *(span.end for span in spans)})
    last_piece: dict[Span, Token] = {}
    for offset, leaf in leaves:
        pieces = []
        for start, html in _pieces(leaf, offset, edges, cite):
            piece = Token("html_inline", "", 0, content=html)
            index = bisect_right(starts, start) - 1
            if index >= 0 and start < spans[index].end:
                piece.content = f'<span class="{escape(spans[index].css_class)}">{html}</span>'
                last_piece[spans[index]] = piece
            pieces.append(piece)
        leaf.children = pieces
    for span, piece in last_piece.items():
        piece.content += span.after
    for _offset, leaf in leaves:
        leaf.type, leaf.content = "html_inline", "".join(piece.content for piece in leaf.children or ())


def _pieces(leaf: Token, offset: int, edges: list[int], cite: Cite) -> Iterator[tuple[int, str]]:
    """The leaf's HTML, with plain text cut wherever a span starts or ends."""
    if leaf.type == "text":
        inside = edges[bisect_right(edges, offset) : bisect_right(edges, offset + len(leaf.content) - 1)]
        for start, end in pairwise([offset, *inside, offset + len(leaf.content)]):
            text = escape(leaf.content[start - offset : end - offset]).replace(INVENTED, INVENTED_CITATION)
            yield start, MARKER.sub(lambda match: cite(int(match[1])), text)
    elif leaf.type == "text_special":
        yield offset, escape(leaf.content)
    elif leaf.type == "code_inline":
        yield offset, format_html("<code>{}</code>", leaf.content)
    else:
        yield offset, mathml(leaf.content, block=leaf.type == "math_inline_double")


def _adapt_block(token: Token) -> None:
    if token.type == "math_block":
        token.type, token.content = "html_block", mathml(token.content, block=True)
    elif token.type.startswith("heading_"):
        token.tag = f"h{min(6, max(3, int(token.tag[1]) + 1))}"  # h1 and h2 are the page's title and the question
    elif style := token.attrs.pop("style", None):  # a column's alignment; the CSP forbids inline styles
        token.attrs["class"] = str(style).replace("text-align:", "align-")
    elif token.type == "fence":
        token.info = ""  # the model must not choose a class
