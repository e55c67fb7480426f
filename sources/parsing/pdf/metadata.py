"""What a bare PDF says of itself."""

import re

from sources.parsing.cleaning import clean_typeset
from sources.parsing.names import names_in, plausible_title
from sources.parsing.pdf.geometry import Line, Sheet
from sources.parsing.pdf.hyphens import Joiner
from sources.parsing.pdf.identifiers import find_arxiv_id, find_doi, find_year
from sources.parsing.pdf.paragraphs import Run
from sources.parsing.pdf.style import Style
from sources.parsing.pdf.title import find_authors, squeezed
from sources.parsing.types import Metadata


def read_metadata(
    sheets: list[Sheet], runs: list[Run], title_lines: list[Line], info: dict[str, str], style: Style, joiner: Joiner
) -> Metadata:
    """`info` is the file's properties, which count only where the print does not contradict them."""
    first = sheets[0]
    on_page = [run for run in runs if run.first.frame is first.frame]
    page_text = squeezed(" ".join(run.text for run in on_page))
    title = _title(title_lines, plausible_title(info.get("Title", "")), page_text, joiner)
    creators = find_authors(first, title_lines, style) if title_lines else []
    stated = [name for name in names_in(info.get("Author", "")) if squeezed(name["family"]) in page_text]
    margins = [text for sheet in sheets[:3] for text in sheet.margins]
    notes = [run.text for run in on_page if run.role in ("front", "note", "scrap") and run.first not in title_lines]
    notes += [run.text for run in on_page if run.role == "body" and len(run.text) < 200 and not run.is_prose]
    arxiv_id = find_arxiv_id(first.margins + notes)
    last_pages = " ".join(line.text for sheet in sheets[-12:] for line in sheet.lines)
    return Metadata(
        title=title,
        creators=max(creators, stated, key=len),
        year=find_year(margins, notes, arxiv_id, info.get("CreationDate", ""), last_pages),
        doi=find_doi(first.margins, on_page, title, info.get("Subject", "")),
        arxiv_id=arxiv_id,
    )


def _title(lines: list[Line], stated: str, page_text: str, joiner: Joiner) -> str:
    main = [line for line in lines if line.size > lines[0].size * 0.87]
    parts = [clean_typeset(joiner.join(part)[0]).rstrip("*∗†‡⋆☆ ") for part in (main, lines[len(main) :]) if part]
    printed = re.sub(r"([:?.]): ", r"\1 ", ": ".join(parts))
    key = squeezed(stated)
    # The stated title has the better spelling and case, where it is the same one.
    if key and key.startswith(squeezed(printed)) and key in page_text:
        return stated
    return printed
