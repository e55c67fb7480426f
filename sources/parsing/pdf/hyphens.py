"""Join lines, mending words broken at a line's end. The document itself is the dictionary."""

import re
import string
import unicodedata
from itertools import pairwise

from sources.parsing.pdf.geometry import HYPHEN, Line

_HYPHENS = HYPHEN + "-\u2010\xad"
_PUNCTUATION = string.punctuation + "“”‘’"
_HEAD = re.compile(r"\w*\Z")
_TAIL = re.compile(r"\w*")
_ADDRESS = re.compile(r"(?:https?:|www\.|doi\.org|\b10\.\d{4})\S*\Z")
_KEEP_AFTER = frozenset(["non", "self", "well", "cross", "semi", "quasi", "half"])
_KEEP_BEFORE = frozenset(["based", "specific", "related", "like", "level", "free", "driven", "scale", "term", "up"])
# Words in their own right that far more often begin or end a longer one.
_AFFIXES = re.compile(
    r"(?:.{1,2}|for|with|out|over|under|pre|pro|con|sub|inter|there|where|the|how|per|can|any|some|every|other"
    r"|less|able|ness|ing|age|ally|ion|fore|ever|ability|wise)\Z"
)


def _key(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower()


class Joiner:
    def __init__(self, lines: list[Line]) -> None:
        tokens: set[str] = set()
        broken = False
        for line in lines:
            words = line.text.split()
            was_broken, broken = broken, line.text[-1] in _HYPHENS
            tokens.update(words[was_broken : len(words) - broken])
        self.words = {token.strip(_PUNCTUATION) for token in _key(" ".join(tokens)).split()}
        for compound in [word for word in self.words if "-" in word]:
            parts = compound.split("-")
            self.words.update(parts, map("-".join, pairwise(parts)))

    def join(self, lines: list[Line]) -> tuple[str, list[int]]:
        """The lines as one text, and where each starts in it."""
        parts, starts, length = [], [], 0
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            part = self._ending(line.text, following.text) if following else line.text
            parts.append(part)
            starts.append(length)
            length += len(part)
        return "".join(parts).replace(HYPHEN, "-"), starts

    def _ending(self, text: str, following: str) -> str:
        mark = text[-1]
        if mark not in _HYPHENS:
            in_address = mark in "./_:" and not following[0].isupper() and _ADDRESS.search(text[-120:])
            return text if in_address or (mark in "–—/" and text[-2:-1] != " ") else text + " "
        stem = text[:-1]
        head, tail = _HEAD.search(stem[-40:])[0], _TAIL.match(following)[0]  # type: ignore[index]
        if not head:
            return text + " " if stem[-1:] == " " else text
        if tail in ("and", "or", "to") and following[len(tail) :][:1] == " " and _key(head + tail) not in self.words:
            return text + " "  # "pre- and post-test"
        compound = stem[: -len(head)].endswith("-") or following[len(tail) :].startswith("-")
        return stem if mark == "\xad" or self._is_one_word(head, tail, compound) else text

    def _is_one_word(self, head: str, tail: str, in_compound: bool) -> bool:
        first, second = _key(head), _key(tail)
        if not (head[-1].isalpha() and tail[:1].isalpha()):
            return False
        if first + second in self.words:
            return True
        if f"{first}-{second}" in self.words or head[-1].isupper() != tail[0].isupper() or len(head) == 1:
            return False
        if first in _KEEP_AFTER or second in _KEEP_BEFORE:
            return False
        both_words = first in self.words and second in self.words
        return not (both_words and (in_compound or not (_AFFIXES.match(first) or _AFFIXES.match(second))))
