"""Finds the sentences of a Markdown answer that state something, and so need a source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from runs.checks.markers import VERBATIM, markers, without_markers
from sources.parsing.sentences import CJK, sentence_spans

_VERBATIM = re.compile(VERBATIM)
_LINE = re.compile(r"^(?P<prefix>(?:[ \t>]|[-*+•] |\d{1,3}[.)] |#{1,6} )*)(?P<body>.*\S)", re.M)
_TABLE_RULE = re.compile(r"[ \t]*\n[ \t>|:]*-[-|: \t]*\|[-|: \t]*$", re.M)
_CELL = re.compile(r"(?:\\.|[^|\\])+")
_LEADING_MARKERS = re.compile(r"(?:[*_]*\s*\[(?:\d+|\?)\])+[.。]?")
_EMPHASIS = re.compile(r"\*+|(?<!\w)_+|_+(?!\w)|`")
_LABEL = re.compile(r"(\*\*|__)[^*_]+\1[:：]?")
_WORD = re.compile(rf"[{CJK}]{{1,2}}|[^\W_{CJK}]+")
_SAYS_NOTHING = re.compile(r"\W*(?:yes|no|sources?|references?|是的?|不是|否|来源)?\W*", re.I)
_LONGEST_HEADING = 10  # words
_LONGEST_LEAD_IN = 20
_SOURCES = r"(?:papers?|evidence|sources?|passages?|excerpts?|sentences|texts?|context|documents?)"
# What the evidence leaves out is not something that a source could bear out.
_ABOUT_A_GAP = re.compile(
    rf"(?:\w+, )?(?:the|these|none of the) (?:\w+ )?{_SOURCES} (?:\w+ ){{0,2}}?"
    r"(?:do(?:es)?(?: not|n['’]t) |(?<=none of the papers ))(?:\w+ly )?"
    r"(?:say|state|mention|report|specify|address|describe|discuss|give|provide|include|contain|cover|answer)"
    r"(?!.*\b(?:but|however|although)\b)"
    r"|(?:但是?|不过|然而)?，?(?:所?提供的|这些|现有|上述)?(?:论文|文献|证据|资料|材料)中?[并均]?(?:未|没有)"
    r"(?:明确)?(?:提及|提到|说明|给出|提供|报告|涉及)(?!.*但)",
    re.I,
)


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    text: str  # without markers or emphasis
    cited: tuple[int, ...]
    has_invented_marker: bool
    in_table: bool


def statements(answer: str) -> list[Statement]:
    # Code and maths are masked, so that nothing inside them ends a line, a cell or a sentence.
    masked = _VERBATIM.sub(_mask, answer)
    found: list[Statement] = []
    in_table = False
    for line in _LINE.finditer(masked):
        start, end = line.span("body")
        if "|" in line["body"] and _TABLE_RULE.match(masked, end) and not any(markers(line["body"])):
            in_table = True
            continue
        in_table = in_table and "|" in line["body"]
        is_title = "#" in line["prefix"] or bool(_LABEL.fullmatch(line["body"]))
        for span in _row_parts(masked, start, end) if in_table else _sentences(masked, start, end):
            statement = _statement(answer, *span, in_table)
            if found and not re.search(r"\w", statement.text) and not masked[found[-1].end : span[0]].strip():
                # Markers on a line of their own belong to the sentence above.
                if statement.cited or statement.has_invented_marker:
                    found[-1] = _statement(answer, found[-1].start, span[1], found[-1].in_table)
            elif _needs_source(statement, masked[slice(*span)], is_title):
                found.append(statement)
    return found


def plain(markdown: str) -> str:
    text = re.sub(r"\\([^\w\s()])", r"\1", _EMPHASIS.sub("", without_markers(markdown)))
    return " ".join(text.strip(" |").split())


def _mask(match: re.Match[str]) -> str:
    return ("\x00" if match[0].startswith(("```", "$$", "\\[")) else "X") * len(match[0])


def _sentences(masked: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    # The splitter knows only numeric markers, and no emphasis.
    line = masked[start:end].replace(r"[?]", "[0]").replace(".**", "**.")
    spans: list[list[int]] = []
    for first, last in sentence_spans(line):
        if spans and (trailing := _LEADING_MARKERS.match(line, first, last)):
            spans[-1][1] = trailing.end()
            first = last - len(line[trailing.end() : last].lstrip())
        if spans and first < last and line[spans[-1][1] - 1] not in '.?!。？！．]"”’)）*':
            spans[-1][1] = last  # the splitter cuts very long sentences, whose marker comes at the end
        elif first < last:
            spans.append([first, last])
    return ((start + first, start + last) for first, last in spans)


def _row_parts(masked: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Each cited cell, with the uncited ones before it; the last also takes those after it."""
    cells = [cell for cell in _CELL.finditer(masked, start, end) if cell[0].strip()]
    cited = [cell for cell in cells if any(markers(cell[0]))]
    for last in [*cited[:-1], *cells[-1:]]:
        part = masked[start : last.end()]
        yield last.end() - len(part.lstrip("| \t")), start + len(part.rstrip())
        start = last.end()


def _statement(answer: str, start: int, end: int, in_table: bool) -> Statement:
    numbers = [marker["number"] for marker in markers(answer[start:end])]
    cited = tuple(dict.fromkeys(int(number) for number in numbers if number != "?"))
    return Statement(start, end, plain(answer[start:end]), cited, "?" in numbers, in_table)


def _needs_source(statement: Statement, masked: str, is_title: bool) -> bool:
    words, text = len(_WORD.findall(masked)), statement.text
    if statement.cited or statement.has_invented_marker:
        # A bare "Yes [1]" would pass every check, since there is nothing in it to compare.
        return statement.has_invented_marker or not _SAYS_NOTHING.fullmatch(text)
    if text.endswith((":", "：")) and words <= _LONGEST_LEAD_IN and not re.search(r"\d", text):
        return False
    is_short_title = is_title and words <= _LONGEST_HEADING
    return bool(words) and not (is_short_title or text.endswith(("?", "？")) or _ABOUT_A_GAP.match(text))
