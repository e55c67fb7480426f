"""Finds the file that an entry means among the files that came with it.

An entry's path was written on another computer. It is only ever compared with names, and never opened.
"""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from urllib.parse import unquote


def written_path(link: str) -> str:
    """With forward slashes and without file:// or EndNote's internal-pdf://. Empty for a web link."""
    if re.match(r"(?i)(?:https?|ftp|zotero)://", link):
        return ""
    if link.lower().startswith("file:"):
        link = unquote(link)
    return re.sub(r"(?i)^(?:file|internal-pdf):/*", "", link).replace("\\", "/")


def _parts(path: str) -> tuple[str, ...]:
    """Case and Unicode form differ between the systems that a library passes through."""
    return tuple(filter(None, posixpath.normpath(unicodedata.normalize("NFC", path).casefold()).split("/")))


def _endings(path: str) -> list[tuple[str, ...]]:
    parts = _parts(path)[-12:]
    return [parts[start:] for start in range(len(parts))]


class Matcher:
    def __init__(self, available: Iterable[str], wanted: Iterable[str]) -> None:
        self._exact = set(available)
        self._by_ending = defaultdict(list)
        for name in self._exact:
            for ending in _endings(name):
                self._by_ending[ending].append(name)
        self._claims = Counter(ending for path in set(wanted) for ending in _endings(path))

    def find(self, path: str, folder: str) -> str | None:
        """The file at that path from the bibliography's folder, or else the one whose path ends most like it.

        An ending that two files or two entries share, such as "Full Text.pdf", could be the wrong paper's.
        """
        if (beside := posixpath.normpath(posixpath.join(folder, path))) in self._exact:
            return beside
        for ending in _endings(path):
            if names := self._by_ending.get(ending):
                return names[0] if len(names) == 1 and self._claims[ending] == 1 else None
        return None
