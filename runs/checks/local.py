"""The checks that need no model."""

from collections.abc import Sequence
from typing import NamedTuple

from sources.search.terms import terms


class Finding(NamedTuple):
    reason: str
    detail: str = ""


def disagreement(claim: str, sources: Sequence[str], background: str = "") -> Finding | None:
    words = set(terms(claim))
    return Finding("off_topic") if 2 * len(words & set(terms(" ".join(sources)))) < len(words) else None
