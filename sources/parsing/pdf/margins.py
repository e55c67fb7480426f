"""Take running heads, footers and page numbers out of the text, and learn the printed page numbers from them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from sources.parsing.pdf.geometry import Line, Sheet
from sources.parsing.pdf.paragraphs import CAPTION
from sources.parsing.pdf.style import Style

_ZONE = 0.17  # of the page's height, at top and bottom
_MAX_ROWS = 5
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_NUMBER = re.compile(r"(?<![\d,])(?<!\d[./])\d{1,5}(?![\d,]|\.\d)")
_LONE_NUMBER = re.compile(r"\W{0,3}(?:page |第 ?)?(\d{1,5}|[ivx]{1,6})(?: ?(?:of|/) ?\d+| ?页)?\W{0,3}", re.IGNORECASE)


@dataclass(slots=True)
class _Edge:
    """The lines at a sheet's top or bottom that are set off from the rest, in groups from the outside in."""

    sheet: Sheet
    groups: list[list[Line]]


def strip_margins(sheets: list[Sheet], style: Style) -> dict[int, str]:
    """Move the lines to each sheet's `margins`, and return the page numbers that were found printed."""
    edges = [_edge(sheet, style, side) for sheet in sheets for side in (1, -1)]
    lines = [line for edge in edges for group in edge.groups for line in group]
    pages = len({sheet.frame.page for sheet in sheets})
    printed, numbered = _page_numbers(lines, pages)
    running = numbered | _repeated(lines, pages)
    for edge in edges:
        for group in edge.groups:
            if not any(id(line) in running for line in group):
                continue
            # The small print of a running footer goes with it, but a footnote stays.
            worded = len(group) < 4 and any(id(line) in running and len(line.text) > 8 for line in group)
            gone = [
                line
                for line in group
                if id(line) in running or (worded and style.is_small(line) and not line.text[0].isdigit())
            ]
            edge.sheet.margins += [line.text for line in sorted(gone, key=lambda line: round(line.baseline))]
            edge.sheet.lines = [line for line in edge.sheet.lines if line not in gone]
    return printed


def _edge(sheet: Sheet, style: Style, side: int) -> _Edge:
    height = sheet.frame.height
    groups: list[list[Line]] = []
    group: list[Line] = []
    rows = 0
    ordered = sorted(sheet.lines, key=lambda line: side * line.baseline)
    for line, inner in zip(ordered, [*ordered[1:], None], strict=False):
        depth = line.baseline / height if side == 1 else 1 - line.baseline / height
        lone = _LONE_NUMBER.fullmatch(line.text)
        if depth > (2 * _ZONE if lone and not rows else _ZONE) or rows == _MAX_ROWS:
            break
        step = abs(inner.baseline - line.baseline) if inner else height
        rows += step > 2
        if lone and rows < 2:
            groups.append([line])
            continue
        if not _is_content(line, depth, len(ordered), style):
            group.append(line)
        if step > min(style.leading * 1.2, 1.8) * line.size:
            groups.append(group)
            group = []
    return _Edge(sheet, groups)


def _is_content(line: Line, depth: float, on_sheet: int, style: Style) -> bool:
    """A heading, a caption or a sentence may open or close several pages alike."""
    text = line.text
    if line.size >= style.size and (on_sheet < 3 or (text[-1] in ".。" and (depth > 0.075 or on_sheet < 8))):
        return not text.endswith("al.")
    return depth > 0.075 and (line.size > style.size * 1.15 or bool(CAPTION.match(text)))


def _repeated(lines: list[Line], pages: int) -> set[int]:
    alike = defaultdict(list)
    for line in lines:
        if letters := _NOT_LETTERS.sub("", line.text).lower():
            alike[letters].append(line)
    repeated = set()
    for letters, group in alike.items():
        places = Counter(round(line.baseline / 4) for line in group)
        needed = 2 if pages < 7 or len(letters) > 15 else 3
        for line in group:
            place = round(line.baseline / 4)
            if sum(places[place + near] for near in range(-2, 3)) >= needed or len(group) > max(3, pages / 3):
                repeated.add(id(line))
    return repeated


def _page_numbers(lines: list[Line], pages: int) -> tuple[dict[int, str], set[int]]:
    """Page numbers keep their place on the sheet and their distance from the sheet's own number."""
    printed: dict[int, str] = {}
    numbered: set[int] = set()
    found = []
    for line in lines:
        page = line.frame.page
        if lone := _LONE_NUMBER.fullmatch(line.text):
            numbered.add(id(line))
            if not lone[1].isdecimal() or pages == 1:
                printed[page] = lone[1]
        for cell in line.cells():
            numbers = _NUMBER.findall(cell.text)
            for number in dict.fromkeys(numbers[:1] + numbers[-2:]):
                found.append((line, int(number) - page, None if lone else round(line.baseline / 6), bool(lone)))
    votes = Counter((offset, place) for _, offset, place, _ in {(f[0].frame.page, *f[1:]) for f in found})
    totals = Counter(offset for _, offset in {(line.frame.page, offset) for line, offset, _, _ in found})
    accepted = {offset for (offset, place), count in votes.items() if count >= (2 if place is None or pages < 5 else 3)}
    for line, offset, place, is_lone in sorted(found, key=lambda entry: totals[entry[1]]):
        if offset in accepted and (is_lone or votes[offset, place] > 1):
            numbered.add(id(line))
            printed[line.frame.page] = str(line.frame.page + offset)
    return printed, numbered


def page_labels(printed: dict[int, str], stated: list[str]) -> list[str]:
    """The file's own labels if the print bears them out; else the print, carried over sheets that show no number."""
    agreeing = sum(stated[page - 1] == label for page, label in printed.items())
    if any(stated) and agreeing >= len(printed) / 2:
        return [label or str(page) for page, label in enumerate(stated, 1)]
    offsets = {page: int(label) - page for page, label in sorted(printed.items()) if label.isdecimal()}
    offset = next(iter(offsets.values()), 0)
    labels = []
    for page in range(1, len(stated) + 1):
        offset = offsets.get(page, offset)
        labels.append(printed.get(page) or str(page + offset if page + offset > 0 else page))
    return labels
