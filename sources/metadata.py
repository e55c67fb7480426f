"""Bibliographic fields: made safe to store, compared, and combined from several records."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from typing import Any

from citedrag.text import storable
from sources.connectors.identifiers import arxiv_id_of, normalise_arxiv, normalise_doi

LENGTHS = {"item_type": 60, "title": 1000, "venue": 1000, "url": 2000, "abstract": 20_000, "citation_key": 300}
NAME_LENGTH = 300
LABEL_FIELDS = ("tags", "collections")


def line(text: str, length: int) -> str:
    return " ".join(storable(text).split())[:length]


def filename(name: str) -> str:
    """Shortened in the middle, since its suffix chooses the parser."""
    name = " ".join(storable(name).split())
    return name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 20]}…{name[-19:]}"


def labels(values: Iterable[str]) -> list[str]:
    return sorted({label for value in values if (label := line(value, NAME_LENGTH))})


def clean(record: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that hold something, each in its stored form."""
    fields: dict[str, Any] = {name: line(record.get(name) or "", length) for name, length in LENGTHS.items()}
    if not re.match(r"https?://", fields["url"], re.IGNORECASE):
        fields["url"] = ""
    fields |= {name: labels(record.get(name) or ()) for name in LABEL_FIELDS}
    people = (
        {part: line(person.get(part) or "", NAME_LENGTH) for part in ("family", "given", *person.keys() & {"role"})}
        for person in record.get("creators") or ()
    )
    fields["creators"] = [person for person in people if person["family"] or person["given"]]
    fields["year"] = year if (year := record.get("year")) and 0 < year < 10_000 else None
    fields["doi"] = normalise_doi(record["doi"]) if record.get("doi") else ""
    fields["arxiv_id"] = normalise_arxiv(record["arxiv_id"]) if record.get("arxiv_id") else arxiv_id_of(fields["doi"])
    fields["retracted"] = bool(record.get("retracted"))
    return {name: value for name, value in fields.items() if value}


def edited_tags(tags: Iterable[str], edits: Mapping[str, bool]) -> list[str]:
    return sorted(tag for tag in {*tags, *edits} if edits.get(tag, True))


def authors(creators: Iterable[Mapping[str, str]]) -> str:
    return "; ".join(", ".join(filter(None, (person.get("family"), person.get("given")))) for person in creators)


def identities(fields: Mapping[str, Any]) -> set[str]:
    return {f"{name}:{fields[name]}" for name in ("doi", "arxiv_id") if fields.get(name)}


def publisher_doi(fields: Mapping[str, Any]) -> str:
    """A preprint's arXiv DOI does not contradict its journal's."""
    doi = fields.get("doi", "")
    return "" if arxiv_id_of(doi) else doi


def title_key(title: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title).casefold()))


def titles_agree(one: str, other: str) -> bool:
    """Allows for a missing subtitle, a "Retracted:" prefix and small slips."""
    shorter, longer = sorted((title_key(one), title_key(other)), key=len)
    if len(shorter.encode()) >= 15 and (longer.startswith(shorter) or longer.endswith(shorter)):
        return True
    return SequenceMatcher(None, shorter, longer, autojunk=False).ratio() >= 0.9
