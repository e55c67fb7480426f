"""A paper's title and authors, from the look of its first page."""

import re
from itertools import takewhile

from sources.parsing import references
from sources.parsing.cleaning import clean_typeset
from sources.parsing.names import AFFILIATION, names_in, plausible_title
from sources.parsing.pdf.geometry import Line, Sheet
from sources.parsing.pdf.headings import is_named_heading
from sources.parsing.pdf.paragraphs import CAPTION, Run, ends_sentence, is_beneath
from sources.parsing.pdf.style import Style
from sources.parsing.sections import ABSTRACT
from sources.parsing.sentences import CJK

_BANNER = re.compile(
    r"(?:(?:original|research|review|regular|full|short|brief|special|technical|case|open|accepted|author|length)\W*)+"
    r"(?:articles?|papers?|reports?|communications?|access|manuscript|investigation|research)?\Z"
    r"|(?:the\W*)?(?:\w+\W+){0,2}(?:journal|proceedings|transactions|annals)\W*(?:of|on)\b|arxiv:|www\.|https?:"
    r"|(?:nih|hhs)\W*public|contents\b|articles?\Z|letters?\Z|editorial\Z|.*(?:学报|杂志)\Z|.*\bsciencedirect",
    re.IGNORECASE,
)
_SUBTITLE = re.compile(r"(?:An?|The) [^\W\d]{2}|\w+(?: \w+)* (?!and|van|von|der|de[ln]?\b)[a-z]{3,}\b(?![@.])")


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", clean_typeset(text)).casefold()


def find_title(sheet: Sheet, stated: str, margins: list[str], style: Style) -> list[Line]:
    """The lines of the most prominent text in the page's upper part that is not the journal's own."""
    groups = _groups([line for line in sheet.lines if line.baseline < 0.7 * sheet.frame.height], style)
    journal = " ".join(squeezed(text) for text in margins if re.search(r"(?:19|20)\d\d", text))
    wanted = squeezed(stated)
    best: list[Line] = []
    best_score = 0.0
    for index, group in enumerate(groups):
        text, line = clean_typeset(" ".join(line.text for line in group)), group[0]
        key = squeezed(text)
        prominent = style.is_large(line) or style.is_bold(line)
        if len(wanted) > 10 and (key == wanted or (prominent and len(key) > 15 and wanted.startswith(key))):
            score = line.size * 1.6
        elif (
            not prominent
            or not plausible_title(text)
            or _BANNER.match(text)
            or _BANNER.match(key)
            or CAPTION.match(text)
            or (text[0] != "A" and is_named_heading(Run(group, text=text), style))
            or ABSTRACT.fullmatch(text)
            or len(group) > 6
        ):
            continue
        else:
            brief = len(text.split()) < 3 and text.isascii()
            masthead = (len(key) < 45 and key in journal) or any(
                "journal homepage" in other[0].text for other in groups[index + 1 : index + 2]
            )
            score = line.size * (0.75 if brief else 1) * (0.5 if masthead else 1)
        # Of a Chinese title and its translation, the first counts.
        if score > best_score * (1.2 if style.rough or (best and re.search(f"[{CJK}]", best[0].text)) else 1.03):
            best, best_score = group + _subtitle(group, groups[index + 1 : index + 2], style), score
    return best


def _groups(lines: list[Line], style: Style) -> list[list[Line]]:
    groups: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        for group in groups[:-5:-1]:
            last = group[-1]
            alike = style.same_size(last, line) and (
                last.size > style.size * 1.25 or style.is_bold(last) == style.is_bold(line)
            )
            if (
                alike
                and last.overlaps(line)
                and line.baseline - last.baseline < max(1.75, style.leading * 1.1) * line.size
            ):
                group.append(line)
                break
        else:
            groups.append([line])
    return groups


def _subtitle(title: list[Line], following: list[list[Line]], style: Style) -> list[Line]:
    for group in following:
        line, last = group[0], title[-1]
        close = line.baseline - last.baseline < 1.9 * last.size and line.overlaps(last) and len(group) < 3
        worded = last.text.endswith(":") or (_SUBTITLE.match(line.text) and not re.search(r"[,@\d]", line.text))
        if close and worded and line.text[0].isupper() and style.is_large(line) and not AFFILIATION.search(line.text):
            return group
    return []


def find_authors(sheet: Sheet, title: list[Line], style: Style) -> list[dict[str, str]]:
    """Names between the title and the text, in the type of the first one."""
    left = min(line.x0 for line in title) - 4 * title[0].size
    below = [line for line in sheet.lines if line.baseline > title[-1].baseline + 2]
    below = [line for line in below if line.x1 > left or not style.is_small(line)]
    below.sort(key=lambda line: (round(line.baseline / 4), line.x0))
    byline: list[str] = []
    first: Line | None = None
    previous: Line | None = None
    addresses: list[Line] = []
    for line in takewhile(lambda line: not _starts_text(line, style), below[:40]):
        for cell in _byline_cells(line):
            text = clean_typeset(cell.text)
            if first and (cell.font != first.font or not style.same_size(first, cell)):
                continue
            # Where all is in one type, only position tells the lines of an address from names.
            in_address = not style.is_bold(cell) and any(is_beneath(above, cell, 1.6) for above in addresses)
            if in_address or AFFILIATION.search(text):
                addresses.append(cell)
            elif first or names_in(text):
                wrapped = previous is not None and is_beneath(previous, cell, 1.6)
                wrapped = wrapped and not (names_in(byline[-1].split(",")[-1]) and names_in(text.split(",")[0]))
                byline.append(text if wrapped else ", " + text)
                first, previous = first or cell, cell
    return names_in(" ".join(byline))


def _byline_cells(line: Line) -> list[Line]:
    """Names side by side, unless the gaps are only loose spacing between their words."""
    cells = line.cells()
    return [line] if sum(cell.text.isascii() and cell.text.isalpha() for cell in cells) > 1 else cells


def _starts_text(line: Line, style: Style) -> bool:
    text = line.text
    words = text.split()
    prose = sum(word.islower() and word.isalpha() and len(word) > 3 for word in words) > 4 or "。" in text
    sentence = ends_sentence(text) and sum(map(str.islower, words)) > len(words) / 2
    heading = is_named_heading(Run([line], text=text), style) and not names_in(text)
    return bool(ABSTRACT.match(text)) or references.is_heading(text) or heading or prose or sentence
