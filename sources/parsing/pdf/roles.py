"""Tell what each run is from its look and its neighbours."""

import re
from itertools import groupby, pairwise

from sources.parsing import references
from sources.parsing.pdf.geometry import Line, is_running_text
from sources.parsing.pdf.headings import is_named_heading
from sources.parsing.pdf.paragraphs import CAPTION, Run, is_beneath, wordiness
from sources.parsing.pdf.style import Style
from sources.parsing.sections import ABSTRACT

_RELATION = re.compile("[=≤≥≈∼<>]")
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff]")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_KEYWORDS = re.compile(r"\W?(?:key ?words|index terms|ccs concepts|关键[词字]|關鍵[詞字])", re.IGNORECASE)


def mark_floats(runs: list[Run], title: list[Line], style: Style) -> list[Run]:
    """Find one sheet's captions and tables, and drop what is written inside its figures."""
    for previous, run in zip([None, *runs], runs, strict=False):
        if (caption := CAPTION.match(run.text)) and run.role == "body":
            carried_on = previous and previous.role == "body" and previous.full and not previous.is_closed
            carried_on = carried_on and previous and is_beneath(previous.last, run.first, style.leading * 1.3)
            set_apart = run.first.size != style.size or not run.first.uniform or run.first.font != style.font
            if set_apart or (caption["mark"] is not None and not (carried_on and caption["mark"] == ".")):
                run.role = "caption"
    groups = [(loose, list(group)) for loose, group in groupby(runs, lambda run: _is_loose(run, title, style))]
    marked: list[Run] = []
    for index, (loose, group) in enumerate(groups):
        if loose:
            before = _caption_kind(groups[index - 1][1][-1]) if index else None
            after = _caption_kind(groups[index + 1][1][0]) if index + 1 < len(groups) else None
            group = _settle(group, before, after, style)
        marked += group
    for previous, run in pairwise(marked):
        # Long cells, and the notes under a table, are in the table's own small type.
        in_table_type = run.first.size == previous.first.size and style.is_small(run.first)
        if (
            previous.role == "table"
            and run.role in ("body", "row")
            and in_table_type
            and not is_named_heading(run, style)
        ):
            run.role = "table"
    return marked


def _is_loose(run: Run, title: list[Line], style: Style) -> bool:
    """Whether it could be part of a table or a figure."""
    if run.first in title:
        return False
    if run.role != "body":
        return run.role != "caption"
    if is_named_heading(run, style):
        return False
    if len(run.lines) < 3 and all(any(width > 1.1 for _, width in line.gaps) for line in run.lines):
        return True
    if run.first.size == style.size:
        return not (run.is_closed or run.text[-1] in ":：" or (run.full and is_running_text(run.text[:200])))
    return not run.is_prose


def _caption_kind(run: Run) -> str | None:
    caption = CAPTION.match(run.text) if run.role == "caption" else None
    return caption and ("table" if caption["table"] else "figure")


def _settle(group: list[Run], before: str | None, after: str | None, style: Style) -> list[Run]:
    # Text in the body's own type at either end is a heading or part of a paragraph.
    start, end = 0, len(group)
    while start < end and not before and _is_text(group[start], style):
        start += 1
    while start < end and not after and _is_text(group[end - 1], style):
        end -= 1
    inner = group[start:end]
    rows = [run for run in inner if run.role == "row" and _LETTERS.search(run.text)]
    in_formula = any(run.role == "formula" for run in inner)
    if "table" in (before, after) and (after != "figure" or rows):
        if after == "figure":
            inner = inner[: inner.index(rows[-1]) + 1]
        inner = _table([line for run in inner for line in run.lines])
    elif "figure" in (before, after):
        inner = [run for run in inner if _is_text(run, style) and (after != "figure" or is_running_text(run.text))]
    elif sum(not in_formula or (wordiness(run.text) > 0.05 and not _UNMAPPED.search(run.text)) for run in rows) > 1:
        inner = _table([line for run in inner if run.role != "formula" for line in run.lines])
    elif len(inner) == 1 and _is_plain_formula(inner[0]):
        inner[0].role = "body"
    else:
        for run in inner:
            if in_formula and not is_running_text(run.text) and not style.is_bold(run.first):
                run.role = "formula"
            elif run.role == "row" and wordiness(run.text) > 0.4:
                run.role = "body"
    return group[:start] + inner + group[end:]


def _is_text(run: Run, style: Style) -> bool:
    return run.role == "body" and (not style.is_small(run.first) or style.is_bold(run.first))


def _is_plain_formula(run: Run) -> bool:
    """A formula on one line survives as text; fractions and matrices do not."""
    return len(run.lines) == 1 and bool(_RELATION.search(run.text)) and not _UNMAPPED.search(run.text)


def _table(lines: list[Line]) -> list[Run]:
    """One run a row. Cells that were drawn column by column are put back in their rows."""
    if lines and sum(len(line.text) for line in lines) < 16 * len(lines):
        rows: list[list[Line]] = []
        for line in sorted(lines, key=lambda line: line.baseline):
            if not rows or line.baseline - rows[-1][0].baseline > 0.4 * line.size:
                rows.append([])
            rows[-1].append(line)
        lines = [
            Line(row[0].frame, sorted((p for c in row for p in c.pieces), key=lambda p: p.lefts[0])) for row in rows
        ]
    runs: list[Run] = []
    for line in lines:
        wraps = runs and not line.gaps and line.text[0].islower() and line.overlaps(runs[-1].last)
        if wraps and len(runs[-1].lines) < 6:
            runs[-1].lines.append(line)
        else:
            runs.append(Run([line], "table", line.text))
    return runs


def mark_front(runs: list[Run], title: list[Line], style: Style) -> None:
    """The title, and what follows it before any running text, is front matter; an unheaded abstract comes next."""
    start = next((index for index, run in enumerate(runs) if title and title[0] in run.lines), None)
    if start is None:
        return
    for run in runs[:start]:
        if run.role == "body" and not run.is_prose:
            run.role = "front"
    for run in runs[start:]:
        in_title = run.first in title
        if run.first.frame.page != title[0].frame.page or ABSTRACT.match(run.text):
            break
        if not in_title and (is_named_heading(run, style) or _is_sentence(run) or _is_data(run)):
            break
        if in_title or run.role in ("body", "row", "table"):
            run.role = "front"


def _is_data(run: Run) -> bool:
    return run.role == "table" and sum(map(str.isdigit, run.text)) > len(run.text) / 3


def _is_sentence(run: Run) -> bool:
    words = run.text.split()
    lower = sum(word[0].islower() and "@" not in word for word in words)
    return "。" in run.text or (run.role == "body" and lower > len(words) / 2 and (run.is_closed or len(words) > 25))


def mark_notes(runs: list[Run], style: Style) -> None:
    """Small print is a note, unless it is the text of the section it is in. Also finds run-in abstracts."""
    previous: Run | None = None
    for run in runs:
        if run.role == "heading":
            previous = run
        elif run.role != "body":
            continue
        elif _KEYWORDS.match(run.text):
            run.role = "front"
        elif run.first.frame.page < 3 and _opens_abstract(run.text):
            run.role = "abstract"
        elif not style.is_small(run.first) or (
            previous and (previous.role == "heading" or style.same_size(previous.last, run.first))
        ):
            previous = run
        elif references.is_prose(run.text) or wordiness(run.text) > 0.3:
            run.role = "note" if len(run.text) > 15 else "scrap"
        else:
            run.role = "scrap"


def _opens_abstract(text: str) -> bool:
    label = ABSTRACT.match(text)
    return bool(label and len(text) > label.end() + 20 and not text[label.end()].islower())
