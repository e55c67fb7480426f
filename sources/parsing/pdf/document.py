"""Read a whole PDF."""

from collections.abc import Collection
from pathlib import Path

import pypdfium2 as pdfium

from sources.parsing import limits
from sources.parsing.cleaning import clean
from sources.parsing.errors import ParseError, check_text_size
from sources.parsing.names import plausible_title
from sources.parsing.passages import build_passages
from sources.parsing.pdf import flow, roles
from sources.parsing.pdf.files import damage, open_page, open_pdf
from sources.parsing.pdf.geometry import Sheet
from sources.parsing.pdf.headings import mark_headings
from sources.parsing.pdf.hyphens import Joiner
from sources.parsing.pdf.legibility import needs_ocr
from sources.parsing.pdf.lines import build_lines
from sources.parsing.pdf.margins import page_labels, strip_margins
from sources.parsing.pdf.metadata import read_metadata
from sources.parsing.pdf.paragraphs import Run, sheet_runs
from sources.parsing.pdf.style import measure_style
from sources.parsing.pdf.textlayer import read_layer
from sources.parsing.pdf.title import find_title
from sources.parsing.types import Metadata, Parsed, Progress


def read(path: Path, ocr: bool, progress: Progress, skip: Collection[int]) -> Parsed:
    parsed = Parsed("pdf", Metadata(), [])
    sheets: list[Sheet] = []
    characters = blank = 0
    with open_pdf(path) as document:
        count = len(document)
        if count > limits.MAX_PAGES:
            raise ParseError("too_many_pages", f"{limits.MAX_PAGES:,}")
        info = {key: _property(document, key) for key in ("Title", "Author", "Subject", "CreationDate")}
        stated_labels = [_label(document, index) for index in range(count)]
        for number in range(1, count + 1):
            progress(number, count)
            found = None if number in skip else _read_page(document, number, ocr, parsed.ocr_pages)
            if found is None:
                parsed.unread_pages.append(number)
                continue
            sheets += found
            blank += not found
            characters += sum(len(line.text) for sheet in found for line in sheet.lines)
            check_text_size(characters)
    progress(0, count)
    # PDFium opens what it can of a file that was cut short, and shows the rest as empty pages.
    if (blank > len(parsed.ocr_pages) or parsed.unread_pages) and damage(path) == "truncated":
        raise ParseError("truncated")
    if len(parsed.unread_pages) == count and not ocr:
        raise ParseError("damaged")
    printed = _lay_out(sheets, info, parsed) if sheets else {}
    parsed.page_labels = page_labels(printed, stated_labels)
    return parsed


def _property(document: pdfium.PdfDocument, key: str) -> str:
    try:
        return clean(document.get_metadata_value(key))
    except UnicodeDecodeError:
        return ""


def _label(document: pdfium.PdfDocument, index: int) -> str:
    try:
        return clean(document.get_page_label(index))[:20]
    except UnicodeDecodeError:
        return ""


def _read_page(document: pdfium.PdfDocument, number: int, ocr: bool, waiting: list[int]) -> list[Sheet] | None:
    """One sheet for each direction that the page's text runs in; None if the page cannot be read."""
    try:
        with open_page(document, number) as page:
            text, directions = read_layer(page, number)
            if needs_ocr(page, text):
                if not ocr:
                    waiting.append(number)
                    return []
                from sources.parsing.pdf.ocr import recognise

                recognised = recognise(page, number)
                if recognised is None:
                    return None
                directions = [(*recognised, [])]
    except ParseError:
        return None
    return [Sheet(frame, build_lines(frame, pieces), across) for frame, pieces, across in directions if pieces]


def _lay_out(sheets: list[Sheet], info: dict[str, str], parsed: Parsed) -> dict[int, str]:
    """Fill in the passages and metadata, and return the printed page numbers."""
    style = measure_style(sheets)
    lines = [line for sheet in sheets for line in sheet.lines]
    printed = strip_margins(sheets, style)
    margins = [text for sheet in sheets[:4] for text in sheet.margins]
    # Where the opening page is unread or waits for OCR, a later page's heading must not pass for the title.
    has_opening = all(page > sheets[0].frame.page for page in parsed.ocr_pages + parsed.unread_pages)
    title = find_title(sheets[0], plausible_title(info["Title"]), margins, style) if has_opening else []
    runs = [run for sheet in sheets for run in roles.mark_floats(list(sheet_runs(sheet, style)), title, style)]
    roles.mark_front(runs, title, style)
    mark_headings(runs, style)
    roles.mark_notes(runs, style)
    joiner = Joiner(lines)
    if has_opening:
        parsed.metadata = read_metadata(sheets, runs, title, info, style, joiner)
    runs = flow.rejoin(runs, style)
    flow.captions_first(runs)
    parsed.passages = build_passages(flow.to_blocks(runs, joiner))
    if not (parsed.passages and parsed.passages[0].sentences[0].boxes):
        # Nothing looked like a paper's text, as on a form or a poster: each line stands for itself.
        parsed.passages = build_passages(flow.to_blocks([Run([line], "table") for line in lines], joiner))
    return printed
