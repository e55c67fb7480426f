"""References as CSL-JSON, BibTeX and RIS. CSL items are the common form; the other two are written from them."""

import json
import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Any

from sources.models import Paper

Item = dict[str, Any]

# Zotero's type: CSL, BibTeX and RIS types, and BibTeX's field for the venue.
_TYPES = {
    "journalArticle": ("article-journal", "article", "JOUR", "journal"),
    "magazineArticle": ("article-magazine", "article", "MGZN", "journal"),
    "newspaperArticle": ("article-newspaper", "article", "NEWS", "journal"),
    "conferencePaper": ("paper-conference", "inproceedings", "CPAPER", "booktitle"),
    "book": ("book", "book", "BOOK", "publisher"),
    "bookSection": ("chapter", "incollection", "CHAP", "booktitle"),
    "thesis": ("thesis", "phdthesis", "THES", "school"),
    "report": ("report", "techreport", "RPRT", "institution"),
    "preprint": ("article", "misc", "GEN", "howpublished"),
    "manuscript": ("manuscript", "unpublished", "MANSCPT", "howpublished"),
    "dataset": ("dataset", "misc", "DATA", "howpublished"),
    "webpage": ("webpage", "misc", "ELEC", "howpublished"),
    "document": ("document", "misc", "GEN", "howpublished"),
}
_BY_CSL_TYPE = {names[0]: names[1:] for names in _TYPES.values()}
_NOT_IN_KEYS = re.compile(r"""[\s"#%'(),={}\\~@\[\]]""")  # BibTeX or Pandoc would end the key there
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # BibTeX counts even escaped braces, so a lone one would swallow the entries after it.
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _made_up_key(paper: Paper) -> str:
    def words(text: str) -> list[str]:
        return re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())

    family = "".join(words(paper.creators[0].get("family", ""))) if paper.creators else ""
    first_word = next((word for word in words(paper.title) if len(word) > 3), "")
    return f"{family}{paper.year or ''}{first_word}" if family or first_word else f"paper{paper.year or ''}"


def _item(paper: Paper, key: str) -> Item:
    def names(editors: bool) -> list[dict[str, str]]:
        return [
            {"family": each["family"], "given": each["given"]} if each.get("given") else {"literal": each["family"]}
            for each in paper.creators
            if each.get("family") and (each.get("role") == "editor") == editors
        ]

    item = {
        "id": key,
        "type": _TYPES.get(paper.item_type, _TYPES["document"])[0],
        "title": _one_line(paper.title),
        "author": names(editors=False),
        "editor": names(editors=True),
        "issued": paper.year and {"date-parts": [[paper.year]]},
        "container-title": paper.venue,
        "DOI": paper.doi,
        "URL": paper.url or (paper.arxiv_id and f"https://arxiv.org/abs/{paper.arxiv_id}"),
        "note": paper.retracted and "Retracted",
    }
    return {name: value for name, value in item.items() if value}


def csl_items(papers: Iterable[Paper]) -> list[Item]:
    """One item for each paper, in order. The team's own citation keys are kept; made-up ones give way to them."""
    papers = list(papers)
    keys: dict[int, str] = {}
    taken: set[str] = set()
    suffixes: dict[str, Any] = {}
    for index, paper in sorted(enumerate(papers), key=lambda pair: not pair[1].citation_key):
        key = stem = _NOT_IN_KEYS.sub("", paper.citation_key) or _made_up_key(paper)
        while key.casefold() in taken:
            key = f"{stem}-{next(suffixes.setdefault(stem, count(2)))}"
        taken.add(key.casefold())
        keys[index] = key
    return [_item(paper, keys[index]) for index, paper in enumerate(papers)]


def year_of(item: Item) -> str:
    return str(item["issued"]["date-parts"][0][0]) if "issued" in item else ""


def surname(name: dict[str, str]) -> str:
    return name.get("family") or name["literal"]


def full_name(name: dict[str, str]) -> str:
    return _one_line(name.get("literal") or f"{name['family']}, {name['given']}")


def to_csl_json(items: list[Item]) -> str:
    return json.dumps(items, ensure_ascii=False, indent=2) + "\n"


def _bibtex_entry(item: Item) -> str:
    def latex(text: str) -> str:
        return _one_line(text).translate(_LATEX)

    def names(role: str) -> str:
        return " and ".join(
            f"{{{latex(name['literal'])}}}" if "literal" in name else latex(full_name(name)).replace(" and ", " {and} ")
            for name in item.get(role, [])
        )

    def verbatim(field: str) -> str:
        return re.sub(r"[\s{}\\]", lambda match: f"%{ord(match[0]):02X}", item.get(field, ""))

    kind, _ris, venue_field = _BY_CSL_TYPE[item["type"]]
    fields = {
        "title": f"{{{latex(item.get('title', ''))}}}",  # the inner braces keep its capitals
        "author": names("author"),
        "editor": names("editor"),
        "year": year_of(item),
        venue_field: latex(item.get("container-title", "")),
        "doi": verbatim("DOI"),
        "url": verbatim("URL"),
        "note": item.get("note", ""),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{item['id']},\n{lines}}}\n"


def to_bibtex(items: list[Item]) -> str:
    return "\n".join(map(_bibtex_entry, items))


def _ris_entry(item: Item) -> str:
    tags = [
        ("TY", _BY_CSL_TYPE[item["type"]][1]),
        ("ID", item["id"]),
        ("TI", item.get("title", "")),
        *(("AU", full_name(name)) for name in item.get("author", [])),
        *(("A2", full_name(name)) for name in item.get("editor", [])),
        ("PY", year_of(item)),
        ("T2", item.get("container-title", "")),
        ("DO", item.get("DOI", "")),
        ("UR", item.get("URL", "")),
        ("N1", item.get("note", "")),
    ]
    return "".join(f"{tag}  - {_one_line(value)}\r\n" for tag, value in tags if value) + "ER  - \r\n"


def to_ris(items: list[Item]) -> str:
    return "\r\n".join(map(_ris_entry, items))


WRITERS = {"bib": to_bibtex, "ris": to_ris, "csl": to_csl_json}
