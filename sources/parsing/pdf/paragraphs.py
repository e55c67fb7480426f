"""Cut ordered lines into runs: paragraphs, headings, captions, rows and scraps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sources.parsing import references
from sources.parsing.pdf.geometry import HYPHEN, Line, Sheet, is_running_text
from sources.parsing.pdf.order import Stack, reading_order
from sources.parsing.pdf.style import Style
from sources.parsing.sections import ABSTRACT, is_section_name
from sources.parsing.sentences import CJK, STOP

Role = Literal["body", "abstract", "caption", "table", "front", "note", "heading", "row", "scrap", "formula"]

CAPTION = re.compile(
    r"(?:(?:Supplementa\w+|Extended Data|Appendix|Additional) )?"
    r"(?:(?P<table>Table|TABLE|Tab\.|Tabelle|表)|Fig(?:ure)?\.?|FIG(?:URE)?\.?|Abbildung|Scheme|Listing|图|圖)"
    r" ?(?:[A-Z]?\.?\d+(?:[.-]\d+)*+|[IVX]+\b)(?:\s*(?P<mark>[.:：|—–]|\Z)|\s+(?=[^a-z\s,)]))"
)
NUMBERED = re.compile(
    rf"(?:(?P<number>(?:\d{{1,2}}|[A-H])(?:\.\d{{1,2}}){{0,3}})(?:\.?\s+|\.(?=[A-Z])|(?<=\d)(?=[{CJK}]))|[IVX]{{1,4}}\.\s+"
    rf"|[一二三四五六七八九十]{{1,2}}、|第.{{1,3}}[章节節]\s*)(?=[^\W\d_a-z])"
)
BULLET = re.compile(r"[•◦▪■●‣∙\uf0b7\uf0a7]|[–—*-] |\(?(?:\d{1,2}|[a-h]|[ivx]{1,4})\) |\d{1,2}\. |\[\d{1,3}\] |（\d+）")
_WORD = re.compile(rf"(?<![^\s(“\"/-])[^\W\d_][a-zß-ÿа-я’']{{2,}}(?![^\s.,;:)”\"/?!\ufffe-])|[A-Z]{{4,}}|[{CJK}]+")
MATH = re.compile("[=≤≥≈∼∈∑∏∫√∂∇≜≡⊂⊆→←−+^|{}<>\x00-\x1f]")


@dataclass(slots=True, eq=False)
class Run:
    lines: list[Line]
    role: Role = "body"
    text: str = ""
    full: bool = False  # its last line reaches the column's edge
    level: int = 1

    @property
    def first(self) -> Line:
        return self.lines[0]

    @property
    def last(self) -> Line:
        return self.lines[-1]

    @property
    def is_closed(self) -> bool:
        return ends_sentence(self.last.text)

    @property
    def is_prose(self) -> bool:
        return is_running_text(self.text[:200]) and (len(self.text) > 120 or self.is_closed)


def is_beneath(above: Line, line: Line, ems: float) -> bool:
    return above.frame is line.frame and 0 < line.baseline - above.baseline < ems * above.size and above.overlaps(line)


def ends_sentence(text: str) -> bool:
    tail = text[-24:] + " "
    return any(stop.end() >= len(tail) - 1 for stop in STOP.finditer(tail))


def wordiness(text: str) -> float:
    """The share of a text that is words rather than numbers and symbols."""
    return sum(map(len, _WORD.findall(text))) / max(1, len(text) - text.count(" "))


def sheet_runs(sheet: Sheet, style: Style) -> Iterator[Run]:
    stacks = reading_order(sheet.lines, style.leading)
    edges = _right_edges(stacks)
    for stack in stacks:
        edge = max(line.x1 for line in stack.lines)
        if len(stack.lines) < 3:
            edge = next((x1 for x0, x1 in edges if x0 - 3 < stack.lines[0].x0 < x1 and edge < x1 + 3), edge)
        runs: list[Run] = []
        for line, role in zip(stack.lines, _roles(stack.lines), strict=True):
            if (runs and role == runs[-1].role != "row" and not _starts_paragraph(runs[-1], line, edge, style)) or (
                runs and _is_inline(runs[-1], line, role, edge)
            ):
                runs[-1].lines.append(line)
            else:
                runs.append(Run([line], role))
        for run in runs:
            run.text = " ".join(line.text for line in run.lines)
            run.full = run.last.x1 > edge - 6 * run.last.size and run.last.x1 - run.last.x0 > 9 * run.last.size
            yield run


def _right_edges(stacks: list[Stack]) -> list[tuple[float, float]]:
    """The extent of the sheet's longest paragraphs, by which short ones are judged."""
    longest = sorted((stack.lines for stack in stacks if len(stack.lines) > 2), key=len, reverse=True)[:8]
    return [(min(line.x0 for line in lines), max(line.x1 for line in lines)) for lines in longest]


def _roles(lines: list[Line]) -> list[Role]:
    """A line of statistics that is set flush with the text under it opens that text."""
    roles = [_role(line) for line in lines]
    for index in reversed(range(len(lines) - 1)):
        line, below = lines[index], lines[index + 1]
        flush = not line.gaps and line.size == below.size and -2.5 * line.size < line.x0 - below.x0 < 2
        if flush and roles[index] in ("formula", "scrap") and (ends_sentence(line.text) or line.x1 > below.x1 - 40):
            roles[index] = "body" if is_running_text(below.text) else roles[index]
    return roles


def _role(line: Line) -> Role:
    text = line.text
    if not line.gaps and len(text) > 30 and len(line.pieces) < 3 and is_running_text(text):
        return "body"
    words = wordiness(text)
    if words < 0.3 and MATH.search(text) and len(line.gaps) < 3:
        return "formula"
    gaps = [width for index, width in line.gaps if line.offsets[index] > 7 or len(line.gaps) > 1]
    if CAPTION.match(text) or ABSTRACT.match(text) or references.is_heading(text):
        return "body"
    if gaps and (max(gaps) > 2 or (len(gaps) > 1 and words < 0.5)):
        # A badly justified line has wide gaps too, but all alike and between words.
        alike = len(gaps) > 1 and max(gaps) < 1.15 * min(gaps) and words > 0.7
        stretched = alike or (max(gaps) < 2.2 and words > 0.35 and is_running_text(text))
        return "body" if stretched else "row"
    return "body" if words > 0.15 else "scrap"


def _is_inline(run: Run, line: Line, role: Role, edge: float) -> bool:
    """A line of numbers or symbols that simply goes on from the full line above it."""
    last = run.last
    return (
        run.role == "body"
        and role != "body"
        and (role != "row" or max(width for _, width in line.gaps) < 2)
        and last.x1 > edge - 6 * last.size
        and last.x1 - last.x0 > 12 * last.size
        and -2.5 * last.size < line.x0 - last.x0 < 2
        and abs(line.size - last.size) < 0.35 * last.size
        and not ends_sentence(last.text)
    )


def _starts_paragraph(run: Run, line: Line, edge: float, style: Style) -> bool:
    last, text = run.last, line.text
    if run.role != "body":
        return False
    if len(run.lines) == 1 and is_section_name(last.text) and not last.text[0].islower():
        return True
    if not style.same_size(last, line):
        return True
    if last.text[-1] == HYPHEN or (text[0].islower() and not BULLET.match(text) and not style.is_bold(last)):
        return False
    next_item = BULLET.match(text) and BULLET.match(run.first.text) and abs(line.x0 - run.first.x0) < line.size
    if next_item or references.is_heading(text) or text[0] in "•◦▪■●‣\uf0b7":
        return True
    if len(run.lines) == 1 and CAPTION.fullmatch(last.text):
        return False
    first_word = line.pieces[0].rights[0] - line.x0 if text[0].isascii() else line.size
    short = last.x1 + first_word + 1.5 * line.size < edge
    bold, was_bold = style.is_bold(line), style.is_bold(last)
    if style.is_large(line) or (bold and was_bold):
        return bool(NUMBERED.match(text)) or (short and last.font != line.font)
    if short or (was_bold and len(run.lines) < 4 and style.is_bold(run.first) and not CAPTION.match(run.first.text)):
        return True
    opens = bold or BULLET.match(text) or abs(line.x0 - last.x0) > 0.7 * line.size or CAPTION.match(text)
    if CAPTION.match(run.first.text) and not CAPTION.match(text):
        return False
    return bool(opens) and (ends_sentence(last.text) or last.text[-1] in ":;：；") and not last.text.endswith("al.")
