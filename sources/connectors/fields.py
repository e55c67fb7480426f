"""Bibliographic values as catalogues and exports spell them."""

import hashlib
import html
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from sources.connectors.identifiers import normalise_doi

T = TypeVar("T")

# Known tags only: titles and abstracts also hold comparisons such as "n<k and k>2".
_BLOCK_TAG = re.compile(r"</?(?:jats:)?(?:p|br|sec|title|h\d|li)(?:\s[\w:-]+=[^<>]*)?\s?/?>", re.IGNORECASE)
_INLINE_TAG = re.compile(
    r"</?(?:(?:jats|mml):[\w-]+|i|b|u|em|strong|su[bp]|span|scp?|tt|italic|bold)(?:\s+[\w:-]+=[^<>]*)?\s?/?>",
    re.IGNORECASE,
)
_ABSTRACT_HEADING = re.compile(r"\s*<jats:title>\s*abstract\s*</jats:title>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_SURNAME_THEN_INITIALS = re.compile(r"(.{2,80}?) ((?:[A-Z]\.[ -]?){1,5})")
_PARTICLES = {"da", "de", "del", "della", "den", "der", "di", "dos", "du", "la", "le", "ten", "ter", "van", "von", "zu"}
_GENERATIONS = {"jr", "jr.", "sr", "sr.", "ii", "iii"}


def plain(text: str) -> str:
    """One line of text, without the rich-text tags of Zotero and Crossref."""
    if heading := _ABSTRACT_HEADING.match(text):
        text = text[heading.end() :]
    text = _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text))
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).split())


def year_in(*dates: str) -> int | None:
    match = re.search(r"(?<!\d)(1\d{3}|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)", " ".join(dates))
    return int(match[1]) if match else None


def doi_of(doi: str, url: str = "") -> str:
    """Any other address that holds a DOI may be a supplement's or a cited paper's."""
    return normalise_doi(doi) or (normalise_doi(url) if "doi.org/" in url else "")


def creator(family: str, given: str = "", role: str = "author") -> dict[str, str]:
    person = {"family": family.strip() or given.strip(), "given": given.strip() if family.strip() else ""}
    return person if role == "author" else person | {"role": role}


def named(name: str, role: str = "author") -> dict[str, str]:
    """A person from "Okafor, Ada", "Okafor A." or "Ada Okafor"."""
    family, comma, given = name.replace("，", ",").partition(",")
    if comma and given.strip().lower() not in _GENERATIONS:
        return creator(family, given, role)
    if match := _SURNAME_THEN_INITIALS.fullmatch(name):
        return creator(match[1], match[2], role)
    words = name.split()
    start = max(0, len(words) - 1 - (len(words) > 2 and words[-1].lower() in _GENERATIONS))
    start = next((index for index, word in enumerate(words[:start]) if word in _PARTICLES), start)
    return creator(" ".join(words[start:]), " ".join(words[:start]), role)


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, values))))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def batches(values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))
