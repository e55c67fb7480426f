"""DOIs and arXiv ids, found in text as people paste it."""

import re
import unicodedata
from collections.abc import Callable
from urllib.parse import unquote

_DOI = re.compile(r"(?<![\d.])10\.\d{4,9}(?:\.\d+){0,4}/[!#-~]+")
# A semicolon belongs to the DOIs that end in ".CO;2". A comma is so rarely part of one that it must be written %2C.
_SEPARATOR = re.compile(r'[\s,、|"]|(?<!\.co);|;(?!2)', re.IGNORECASE)
_PUBLISHER_TAIL = re.compile(r"(?:/(?:full|abstract|meta|html|e?pdf|fulltext(?:\.html)?)|\.pdf)$")
_PREPRINT_TAIL = re.compile(r"v\d+(?:\.(?:full|abstract)[\w+.-]*)?$")
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
ARXIV_DOI = "10.48550/arxiv."
_MONTH = r"\d\d(?:0[1-9]|1[0-2])"
_ARXIV = re.compile(
    rf"(?<![a-z\d])(?<!\d\.)(?:(?P<new>{_MONTH}\.\d{{4,5}})"
    rf"|(?<![a-z]-)(?P<archive>[a-z]{{2,8}}(?:-[a-z]{{2,3}})?)(?:\.[a-z-]{{2,12}})?/(?P<old>{_MONTH}\d{{3}}))"
    r"(?P<version>v[1-9]\d{0,2})?(?!\d)",
    re.IGNORECASE,
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))
_HYPHENS = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-")


def _words(text: str) -> list[str]:
    """Undo what word processors and Chinese keyboards do to an identifier."""
    return _SEPARATOR.sub(" ", unicodedata.normalize("NFKC", text).translate(_INVISIBLE | _HYPHENS)).split()


def find_dois(text: str) -> list[str]:
    """Every DOI in the text, in lower case."""
    found = []
    for word in _words(text.lower()):
        word = word.partition("](")[0]  # a Markdown link says it twice
        if "://" in word and _DOI.search(unquote(path := re.split(r"\?|#(?!$)", word)[0])):
            word = path
        if not (match := _DOI.search(unquote(word))):
            continue
        doi, before = match[0].replace("\\_", "_"), match.string[: match.start()]
        if "/" in before:
            doi = re.split(r"[?&]", doi)[0]
        doi = _trimmed(doi)
        if "/" in before and "doi.org/" not in before:
            doi = _PUBLISHER_TAIL.sub("", doi)
            doi = _PREPRINT_TAIL.sub("", doi) if "rxiv.org/" in before else doi
        if _DOI.fullmatch(doi) and len(doi) <= 255:
            found.append(doi)
    return found


def _trimmed(doi: str) -> str:
    """Drop the punctuation of the sentence around a DOI, but not the brackets that belong to it."""
    doi = doi[:300]
    while doi[-1] in ".,;:'`*/?!" or (doi[-1] in _BRACKETS and doi.count(doi[-1]) > doi.count(_BRACKETS[doi[-1]])):
        doi = doi[:-1]
    return doi


def find_arxiv_ids(text: str) -> list[str]:
    """Every arXiv id in the text, with its version if it names one."""
    found = []
    for word in _words(text):
        if dois := find_dois(word):  # other DOIs hold numbers that look like arXiv's
            word = dois[0].removeprefix(ARXIV_DOI) if dois[0].startswith(ARXIV_DOI) else ""
        for match in _ARXIV.finditer(re.sub(r"(?i)arxiv[.:]|\b(?:abs|pdf|html)/", " ", unquote(word))):
            name = match["new"] or f"{match['archive']}/{match['old']}"
            found.append((name + (match["version"] or "")).lower())
    return found


def is_doi(text: str) -> bool:
    return bool(_DOI.fullmatch(text))


def normalise_doi(text: str) -> str:
    """The DOI in a field that is meant to hold one, so that a comma may be part of it."""
    return next(iter(find_dois(re.sub(r",(?=\w)(?!10\.|http|doi)", "%2C", text))), "")


def normalise_arxiv(text: str) -> str:
    """The first arXiv id in the text, without its version."""
    return without_version(next(iter(find_arxiv_ids(text)), ""))


def without_version(arxiv_id: str) -> str:
    return re.sub(r"v\d+$", "", arxiv_id)


def arxiv_id_of(*fields: str) -> str:
    """The arXiv id in a record's DOI, URL or notes. A number counts only where arXiv is named beside it."""
    named = (match[0] for field in fields for match in re.finditer(r"(?i)arxiv\S* ?(?:id:? ?)?\S*", field))
    return next(filter(None, map(normalise_arxiv, named)), "")


def pasted(text: str, find: Callable[[str], list[str]]) -> list[str]:
    """The identifiers of a pasted list, once each. A line that holds none is kept, to be reported as such."""
    found = []
    for line in text.splitlines():
        in_line = find(line)
        parts = _words(line)
        mistyped = [part for part in parts if re.search(r"\d\.\d", part) and not find(part)]
        if in_line and len(mistyped) + len(in_line) == len(parts):  # a plain list, not a reference
            in_line += mistyped
        if re.search(r"\w", line):
            found += [key[:255] for key in in_line or [" ".join(line.split())]]
    return list(dict.fromkeys(found))
