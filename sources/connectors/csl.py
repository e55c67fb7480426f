"""CSL-JSON records, and Crossref's, which differ in having lists for titles and their own type names."""

from collections.abc import Mapping
from typing import Any

from sources.connectors.fields import creator, distinct, doi_of, named, plain, year_in
from sources.connectors.identifiers import arxiv_id_of
from sources.connectors.protocol import Item

_TYPES = {
    "journalArticle": "article-journal journal-article",
    "preprint": "article posted-content",
    "conferencePaper": "paper-conference proceedings-article",
    "book": "book monograph edited-book reference-book proceedings",
    "bookSection": "chapter book-chapter book-section book-part",
    "thesis": "thesis dissertation",
    "report": "report",
    "dataset": "dataset",
    "computerProgram": "software",
    "webpage": "webpage",
    "blogPost": "post-weblog",
    "magazineArticle": "article-magazine",
    "newspaperArticle": "article-newspaper",
    "encyclopediaArticle": "entry-encyclopedia reference-entry",
    "manuscript": "manuscript",
    "patent": "patent",
    "presentation": "speech",
    "standard": "standard",
    "case": "legal_case",
    "statute": "legislation",
}
_ITEM_TYPE = {name: item_type for item_type, names in _TYPES.items() for name in names.split()}


def to_item(record: Mapping[str, Any], key: str = "") -> Item:
    def text(name: str) -> str:
        return _text(record.get(name))

    title, subtitle, url = text("title"), text("subtitle"), text("URL")
    return Item(
        key,
        item_type=_ITEM_TYPE.get(text("type"), "document"),
        title=f"{title}: {subtitle}" if title and subtitle.lower() not in title.lower() else title,
        creators=_people(record, "author") or _people(record, "editor"),
        year=_year(record.get("issued")) or _year(record.get("published")),
        venue=text("container-title") or text("event-title") or text("publisher"),
        doi=doi_of(text("DOI") or text("doi"), url),
        arxiv_id=arxiv_id_of(text("DOI"), url, text("number")),
        url=url,
        abstract=text("abstract"),
        tags=distinct(text("keyword").replace(";", ",").split(",")),
        citation_key=text("citation-key") or text("citationKey"),
    )


def _text(value: Any) -> str:
    first = value[0] if isinstance(value, list) and value else value
    return plain(str(first)) if isinstance(first, str | int | float) else ""


def _people(record: Mapping[str, Any], role: str) -> list[dict[str, str]]:
    listed = record.get(role) or []
    people = [_person(person, role) for person in (listed if isinstance(listed, list) else [listed])]
    return [person for person in people if person["family"]]


def _person(person: Any, role: str) -> dict[str, str]:
    if not isinstance(person, dict):
        return named(_text(person), role)
    family = f"{_text(person.get('non-dropping-particle'))} {_text(person.get('family'))}".strip()
    given = f"{_text(person.get('given'))} {_text(person.get('dropping-particle'))}"
    return creator(family or _text(person.get("literal") or person.get("name")), given, role)


def _year(date: Any) -> int | None:
    match date:
        case {"date-parts": [[year, *_], *_]}:
            return year_in(_text(year))
        case {"raw": written} | {"literal": written} | written:
            return year_in(_text(written))
