"""Tell a reference list from prose."""

import re

HEADING = re.compile(
    r"(?:[\dIVX]+\.?|[一二三四五六七八九十]+、)?\W*"
    r"(?:references?(?:cited|list|andnotes)?|notesandreferences|(?:selected)?bibliography|(?:literature|works)cited"
    r"|citedliterature|literatur(?:verzeichnis)?|références|bibliographie|referencias|[参參]考(?:文[献獻]|[资資]料))\W*",
    re.IGNORECASE,
)
_CUE = re.compile(
    r"\b(?:(?:19|20)\d\d[a-z]?\b|[A-Z]\.|[A-Z]{1,3},|\d+[–-]\d+|pp\.|pages|doi|arXiv|Proc|Journal|Press\b|Conference)"
    r"|\[[JCMD]\]"
)
_PROSE_WORD = re.compile(r" (?:is|are|was|were|we|that|this|which|be|it|has|have|not|can|than|these|our) |[。了是]")
_ENTRY_START = re.compile(r"(?:\[\d{1,3}\]|\d{1,3}\.) ?(?:(?:[A-Z]\. ?-?){1,3}[A-Z]|[A-Z][\w'’-]+,? [A-Z]{1,3}[.,])")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def is_heading(text: str) -> bool:
    return len(text) < 60 and bool(HEADING.fullmatch(text.replace(" ", "")))


def is_numbered_entry(text: str) -> bool:
    """An entry that can be told without a heading above it: "12. Smith J, ... 2004"."""
    return bool(_ENTRY_START.match(text) and _YEAR.search(text)) and len(_CUE.findall(text)) > 2 + 2 * _prose(text)


def is_prose(text: str) -> bool:
    """Plainly running text, which ends a reference list even if no heading does."""
    return len(text) > 150 and _prose(text) > 2 + 2 * len(_CUE.findall(text))


def _prose(text: str) -> int:
    return len(_PROSE_WORD.findall(text))
