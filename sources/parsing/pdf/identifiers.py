"""A paper's own DOI, arXiv id and year, as opposed to those of papers it cites."""

import datetime
import re
from collections import Counter

from sources.parsing import references
from sources.parsing.names import DOI, doi_in
from sources.parsing.pdf.paragraphs import Run
from sources.parsing.pdf.title import squeezed

_ARXIV_STAMP = re.compile(
    r"arXiv: ?(\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)? +(?:\[[\w.-]+\] +)?\d\d? \w{3} \d{4}"
)
_DOI_LABEL = re.compile(
    r"\W*(?:(?:article )?doi|digital object identifier)?\W*(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/)?\Z", re.I
)
_OWN = re.compile(
    r"\bcit(?:e this|e as|ation:|e:)|to link to this|how to cite|reference format|©|published online|文章编号", re.I
)
_OTHER = re.compile(
    r"\b(?:data(?:set)?|code|software|archive[ds]?|related|companion|see|correction to|erratum|comment(?:ary)? on"
    r"|reply to|version of|extends|original article|preprint|supplement\w*|deposited)\b",
    re.IGNORECASE,
)
_YEAR = r"(?<![\d./-])((?:19|20)\d\d)(?![\d/]|[.–-]\d{3})"
_DATED = [
    re.compile(rf"(?:{label})[^\d]{{0,24}}(?:\d\d?\D{{1,12}})?{_YEAR}", re.IGNORECASE)
    for label in (
        "published|publication date|available online|出版日期",
        r"©|copyright|\(c\)|\bc (?=\d)",
        "accepted|收稿日期",
    )
]
_DATE = re.compile(rf"\b(?:Jan|Feb|Mar|Apr|Ma[iy]|Ju[nl]|Aug|Sep|O[ck]t|Nov|De[cz])\w*\W+(?:\d\d?\W+)?{_YEAR}")
_VENUE = re.compile(r"proceedings|conference|journal|workshop|symposium|\bvol\b|\(\d{4}\) ?\d+:|第.{1,4}[卷期]", re.I)


def find_arxiv_id(texts: list[str]) -> str:
    stamp = _ARXIV_STAMP.search(" ".join(texts))
    return stamp[1] if stamp else ""


def find_doi(margins: list[str], first_page: list[Run], title: str, stated: str) -> str:
    """Only a DOI in a margin, on a line of its own, in a "cite this" note or in the file's properties counts."""
    in_margins = _dois(re.sub(r"(?<=[./]) (?=\d)", "", " ".join(margins)))
    on_page = []
    for run in first_page:
        if references.is_heading(run.first.text):
            break
        if run.role in ("body", "abstract") and len(run.lines) > 4:
            continue
        for index, line in enumerate(run.lines):
            text = line.text
            if text[-1] in "./-\ufffe" and index + 1 < len(run.lines) and not run.lines[index + 1].text[0].isupper():
                text = text.replace("\ufffe", "-") + run.lines[index + 1].text
            if (found := DOI.search(text)) and _is_own(run, index, text[: found.start()], title):
                on_page += _dois(text)
    for dois in (on_page and [doi for doi in on_page if doi in in_margins], on_page, in_margins, _dois(stated)):
        # The DOIs of a paper's figures extend its own.
        shortest = min(dois, key=len, default="")
        if shortest and all(doi.lower().startswith(shortest.lower()) for doi in dois):
            return shortest
    return ""


def _dois(text: str) -> list[str]:
    return list(filter(None, (doi_in(found[0]) for found in DOI.finditer(text))))


def _is_own(run: Run, index: int, before: str, title: str) -> bool:
    if len(title) > 20 and squeezed(title) in squeezed(run.text) and not _OTHER.search(run.text.replace(title, "")):
        return True
    context = " ".join(line.text for line in run.lines[max(0, index - 2) : index]) + " " + before
    if _OTHER.search(context):
        return False
    if _OWN.search(run.text):
        return True
    dated = re.search(r"(?:received|accepted|isbn|issn)\W.{0,12}\d", context, re.IGNORECASE)
    cites = (index and run.role == "body" and run.is_prose and not dated) or re.search(
        r"et al|\(\d{4}\)|[A-Z]\.,", context
    )
    return not cites and bool(dated or _DOI_LABEL.match(before))


def find_year(margins: list[str], notes: list[str], arxiv_id: str, created: str, body: str) -> int | None:
    """From the dates printed around the text; the file's own date only if the works it cites bear it out."""
    latest = datetime.date.today().year + 1
    around = " \n ".join(notes + margins)
    in_margins = Counter(year for text in margins if "ownloaded" not in text for year in re.findall(_YEAR, text))
    years = [
        *(["20" + arxiv_id[:2]] if arxiv_id[:1].isdigit() else []),
        *(year for text in notes + margins if _VENUE.search(text[:200]) for year in re.findall(_YEAR, text)[:1]),
        *_DATED[0].findall(around),
        *(year for year, _ in in_margins.most_common(1)),
        *_DATED[1].findall(around),
        *_DATED[2].findall(around),
        *_DATE.findall(around),
    ]
    if year := next((int(year) for year in years if int(year) <= latest), None):
        return year
    made = re.search(r"(?:19|20)\d\d", created)
    cited = {int(year) for year in re.findall(_YEAR, body)}
    return int(made[0]) if made and cited & set(range(int(made[0]) - 2, int(made[0]) + 1)) else None
