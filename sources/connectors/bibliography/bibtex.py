"""BibTeX and BibLaTeX entries as items."""

import re
import unicodedata
from collections.abc import Iterator

from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from sources.connectors.bibliography.bibtex_syntax import RawEntry, entries
from sources.connectors.bibliography.reference import Reference
from sources.connectors.fields import creator, distinct, doi_of, named, plain, year_in
from sources.connectors.identifiers import arxiv_id_of
from sources.connectors.protocol import Item

_TYPES = {
    "journalArticle": "article",
    "conferencePaper": "inproceedings conference conference_proceedings",
    "book": "book booklet collection proceedings mvbook",
    "bookSection": "incollection inbook book_section",
    "thesis": "thesis phdthesis mastersthesis",
    "report": "report techreport",
    "webpage": "online www electronic web_page webpage",
    "manuscript": "unpublished",
    "patent": "patent",
    "dataset": "dataset",
    "computerProgram": "software",
    "presentation": "talk",
}
_ITEM_TYPE = {name: item_type for item_type, names in _TYPES.items() for name in names.split()}
_VENUES = ("journaltitle", "journal", "booktitle", "eventtitle", "school", "institution", "publisher")
_INHERITED = ("year", "date", "publisher", "editor")
_KEPT_MACROS = {"TeX": "TeX", "LaTeX": "LaTeX", "textless": "<", "textgreater": ">", "textbar": "|"}
_ESCAPED = re.compile(r"\\([%&_#$])")
_WRAPPERS = re.compile(r"\\(?:mkbib\w+|enquote|textsu(?:per|b)script|texttt|textsf|textnormal|mbox)(?=\{)")

_context = get_default_latex_context_db()
_context.add_context_category(
    "bibliography", prepend=True, macros=[MacroTextSpec(name, text) for name, text in _KEPT_MACROS.items()]
)
_LATEX = LatexNodes2Text(latex_context=_context)


def read(text: str) -> Iterator[Reference]:
    found = list(entries(text))
    by_key = {entry.key.lower(): entry.fields for entry in found if entry.key}
    for entry in found:
        if entry.fields is None:
            yield Reference.unreadable(entry.key, entry.line)
            continue
        parent = by_key.get(entry.fields.get("crossref", "").lower()) or {}
        inherited = {name: parent.get(name, "") for name in _INHERITED} | {"booktitle": parent.get("title", "")}
        fields = inherited | entry.fields
        yield Reference(_item(entry, fields), file_paths(fields.get("file") or fields.get("pdf", "")))


def _item(entry: RawEntry, fields: dict[str, str]) -> Item:
    def text(*names: str) -> str:
        return _unicode(next(filter(None, map(fields.get, names)), ""))

    def verbatim(name: str) -> str:
        return re.sub(r"\\url\b|\\(?=[_&%#~])|[{}]", "", fields.get(name, "")).strip()

    archive = verbatim("archiveprefix") or verbatim("eprinttype")
    arxiv_id = arxiv_id_of(f"{archive}:{verbatim('eprint')}", *map(verbatim, ("doi", "url", "journal", "note")))
    keywords = text("keywords", "keyword")
    return Item(
        "",
        item_type=_ITEM_TYPE.get(entry.type, "preprint" if arxiv_id else "document"),
        title=": ".join(filter(None, (text("title"), text("subtitle")))),
        creators=_people(fields.get("author", ""), "author") or _people(fields.get("editor", ""), "editor"),
        year=year_in(entry.fields.get("date", "") if entry.fields else "", verbatim("year"), verbatim("date")),
        venue=text(*_VENUES),
        doi=doi_of(verbatim("doi"), verbatim("url")),
        arxiv_id=arxiv_id,
        url=verbatim("url"),
        abstract=text("abstract"),
        tags=distinct(re.split("[;；]" if re.search("[;；]", keywords) else "[,，]", keywords)),
        collections=distinct(text("groups", "mendeley-groups").split(",")),
        citation_key=entry.key,
    )


def _unicode(latex: str) -> str:
    """Exports leave %, & and a lone $ unescaped, where LaTeX would lose the text after them."""
    latex = plain(latex)
    if "\\" in (simple := _ESCAPED.sub("", latex)) or simple.count("$") > 1:  # the full reader is slow
        prices = simple.count("$") % 2 or re.search(r"\$\d[^$]*\s\$\d", latex)
        escaped = re.sub(r"(?<!\\)([%&#$])" if prices else r"(?<!\\)([%&#])", r"\\\1", _WRAPPERS.sub("", latex))
        try:
            return unicodedata.normalize("NFC", " ".join(_LATEX.latex_to_text(escaped).replace("ı\u0301", "í").split()))
        except Exception:  # pylatexenc raises all sorts on macros that lack their arguments
            pass
    for written, meant in (("{", ""), ("}", ""), ("---", "—"), ("--", "–"), ("``", "“"), ("''", "”")):
        latex = latex.replace(written, meant)
    return _ESCAPED.sub(r"\1", re.sub(r"(?<=\S)~", " ", latex)).strip()


def _split(text: str, separator: str) -> list[str]:
    """Splits outside braces only."""
    parts, start, depth = [], 0, 0
    for match in re.finditer(rf"[{{}}]|({separator})", text, re.IGNORECASE):
        depth += (match[0] == "{") - (match[0] == "}")
        if match[1] and depth == 0:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def _people(names: str, role: str) -> list[dict[str, str]]:
    people = [_person(name, role) for name in _split(" ".join(names.split()), " and ") if name != "others"]
    return [person for person in people if person["family"]]


def _person(name: str, role: str) -> dict[str, str]:
    parts, words = _split(name, ","), _split(name, " ")
    if (named_parts := dict(part.split("=", 1) for part in parts if "=" in part)).get("family"):
        family = f"{named_parts.get('prefix', '')} {named_parts['family']}"
        return creator(_unicode(family), _unicode(named_parts.get("given", "")), role)
    if len(parts) > 1:  # "Family, Given" or "Family, Jr., Given"
        return creator(_unicode(" ".join(parts[:-1])), _unicode(parts[-1]), role)
    if words[-1].startswith("{") and " " in words[-1]:  # an organisation, or a surname of several words
        return creator(_unicode(words[-1]), _unicode(" ".join(words[:-1])), role)
    return named(_unicode(name), role)


def file_paths(field: str) -> list[str]:
    """Bare paths, or the description:path:type of Zotero, JabRef and Mendeley, joined by semicolons."""
    paths = []
    field = " ".join(map(str.strip, field.split("\n"))).replace("$\\backslash$", "\\")
    for link in re.split(r"(?<!\\);", field):
        parts = re.split(r"(?<!\\):(?!//)", link)
        path = parts[1] if len(parts) > 2 else link
        if len(parts) > 3 and len(path) == 1:  # an unescaped drive letter
            path = f"{path}:{parts[2]}"
        path = re.sub(r"\{\\[^{}]*(?:\{[^{}]*\})?\}", lambda accent: _unicode(accent[0]), path)
        paths.append(re.sub(r"\\([\\:;_&%#${}])", r"\1", path))
    return distinct(paths)
