"""An evidence table as CSV or xlsx. Each column comes with its source and its marks."""

import csv
import io
import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from runs.exports import outline
from runs.exports.bibliography import Bibliography, cautions, locator
from runs.exports.xml import xml_safe
from runs.models import Citation, Run
from runs.research import tables

_FORMULA = re.compile(r"\s*(?:[=@＝＠]|[-+－＋](?![\d.,]+%?\Z))")


def _source(citation: Citation) -> str:
    place = ", ".join(filter(None, [locator(citation), *cautions(citation)]))
    return f"“{citation.quote}”" + (f" ({place})" if place else "")


def _rows(run: Run, bibliography: Bibliography) -> Iterator[list[str]]:
    table, citations = tables.load(run), {each.number: each for each in run.citations.all()}
    beside = ("%(column)s", _("%(column)s (source)"), _("%(column)s (marks)"))
    yield [_("Paper"), _("Year"), _("Key"), *(name % {"column": column} for column in table.columns for name in beside)]
    for row in table.rows:
        line = [row.title, str(row.year or ""), bibliography.key(row.paper_id)]
        for cell in row.cells:
            marks = [f"{outline.correction_mark(cell)}. {_('Found')}: {cell.drawn}"] if cell.correction else []
            sources = "\n".join(_source(citations[number]) for number in cell.citations)
            line += [cell.value, sources, "\n".join(filter(None, [*marks, *outline.marks(cell.claims), cell.problem]))]
        yield line


def to_csv(run: Run, bibliography: Bibliography) -> bytes:
    text = io.StringIO()
    rows = ([f"'{value}" if _FORMULA.match(value) else value for value in row] for row in _rows(run, bibliography))
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses a legacy encoding


def to_xlsx(run: Run, bibliography: Bibliography) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    sheet, wrapped = book.worksheets[0], Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(_rows(run, bibliography), 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(number, column, xml_safe(value))
            cell.data_type, cell.alignment = "s", wrapped  # openpyxl takes a leading "=" for a formula
            cell.quotePrefix = bool(_FORMULA.match(value))  # and this keeps it text when someone edits it
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = 14 if cell.column in (2, 3) else 45
    sheet.freeze_panes = "B2"
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
