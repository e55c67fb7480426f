"""Chooses the writer for a format, and names the file."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.functional import Promise
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from citedrag.errors import Refusal
from runs.exports import outline, pandoc, record, references, spreadsheets
from runs.exports.bibliography import Bibliography
from runs.models import Mode, Run, Session
from sources.models import Paper


class Format(NamedTuple):
    label: str | Promise
    media_type: str


_OFFICE = "application/vnd.openxmlformats-officedocument"
FORMATS = {
    "xlsx": Format("Excel", f"{_OFFICE}.spreadsheetml.sheet"),
    "csv": Format("CSV", "text/csv; charset=utf-8"),
    "docx": Format("Word", f"{_OFFICE}.wordprocessingml.document"),
    "md": Format(gettext_lazy("Markdown with Pandoc citations"), "text/markdown; charset=utf-8"),
    "bib": Format(gettext_lazy("References as BibTeX"), "application/x-bibtex; charset=utf-8"),
    "ris": Format(gettext_lazy("References as RIS"), "application/x-research-info-systems; charset=utf-8"),
    "csl": Format(gettext_lazy("References as CSL-JSON"), "application/vnd.citationstyles.csl+json"),
    "json": Format(gettext_lazy("The whole record as JSON"), "application/json"),
}
_SPREADSHEETS = {"csv": spreadsheets.to_csv, "xlsx": spreadsheets.to_xlsx}


def formats_for(subject: Run | Session) -> list[str]:
    is_table = isinstance(subject, Run) and subject.mode == Mode.TABLE
    return [name for name in FORMATS if is_table or name not in _SPREADSHEETS]


def of_run(run: Run, file_format: str) -> HttpResponse:
    return _of_runs(run.question, Run.objects.filter(pk=run.pk), file_format, formats_for(run))


def of_session(session: Session, file_format: str) -> HttpResponse:
    return _of_runs(session.title, session.runs.all(), file_format, formats_for(session))


def of_papers(papers: QuerySet[Paper], file_format: str) -> HttpResponse:
    _require_format(file_format, references.WRITERS)
    in_order = papers.defer("abstract").order_by("created_at", "pk")
    return _attachment(references.WRITERS[file_format](references.csl_items(in_order)), "references", file_format)


def _of_runs(title: str, chosen: QuerySet[Run], file_format: str, offered: Iterable[str]) -> HttpResponse:
    _require_format(file_format, offered)
    committed = chosen.filter(committed=True).select_related(
        "message", "workspace", "author", "decided_by", "extension"
    )
    if not (runs := list(committed.prefetch_related("citations__paper"))):
        raise Refusal("not_answered", _("There is no finished answer to export yet."), 409)
    return _attachment(_content(title, runs, file_format), title, file_format)


def _content(title: str, runs: Sequence[Run], file_format: str) -> str | bytes:
    bibliography = Bibliography(runs)
    if file_format in references.WRITERS:
        return references.WRITERS[file_format](bibliography.items)
    if file_format in _SPREADSHEETS:
        return _SPREADSHEETS[file_format](runs[0], bibliography)
    if file_format == "json":
        return json.dumps(
            record.of_runs(title, runs, bibliography), cls=DjangoJSONEncoder, ensure_ascii=False, indent=2
        )
    if file_format == "md":
        return pandoc.write(title, outline.of_runs(runs), bibliography)
    from runs.exports import word  # python-docx is slow to import

    return word.write(title, outline.of_runs(runs), bibliography)


def _require_format(file_format: str, offered: Iterable[str]) -> None:
    if file_format not in offered:
        raise Refusal("bad_format", _("The format must be one of: %(formats)s.") % {"formats": ", ".join(offered)})


def _attachment(content: str | bytes, title: str, file_format: str) -> HttpResponse:
    name = slugify(title, allow_unicode=True)[:60].strip("-") or "export"
    disposition = content_disposition_header(True, f"{name}.{'csl.json' if file_format == 'csl' else file_format}")
    return HttpResponse(
        content, content_type=FORMATS[file_format].media_type, headers={"Content-Disposition": disposition}
    )
