"""A sentence as the checks read it: a row of words, and a way to find a word's place in another sentence."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from runs.checks import lexicon
from sources.parsing.sentences import CJK
from sources.search.language import CHINESE, detect, normalise
from sources.search.terms import terms

KEY_LETTERS = 6
REACH = 6  # words on each side that make a word's surroundings

_LISTED = lexicon.NEGATORS | lexicon.SOFT_NEGATORS | lexicon.NOT_NEGATING | lexicon.FRAMING
_LISTED = _LISTED.union(*(one | other for one, other in lexicon.OPPOSITES))
_CHINESE_WORDS = sorted((word for word in _LISTED if len(word) > 1 and not word.isascii()), key=lambda w: (-len(w), w))
_WORD = re.compile(rf"{'|'.join(_CHINESE_WORDS)}|[{CJK}<>≤≥]|\d+(?:[.,]\d+)+|[^\W_{CJK}]+")
_SPELLINGS = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        (r"\bcan['’]t\b", "cannot"),
        (r"n['’]t\b", " not"),
        (r"\b(up|down|non|over|under|pre|post)[-‐‑](?=[a-z]{3})", r"\1"),
        (r"\bno\.(?= ?\d)|(?<=whether )or not\b|\bor not(?! \w)", ""),
    ]
]
_BRITISH = re.compile(r"(?<=\w\w)o(?=ur)ur|[ao]e(?=\w{2})|(?<=\w{3}[iy])s(?=e|ing|ation)")


class Word(NamedTuple):
    text: str
    lower: str
    key: str  # shared by the forms of a word; empty for one with no content


Row = list[Word]


def tidy(text: str) -> str:
    text = normalise(text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def read(text: str) -> Row:
    return [_word(each) for each in _WORD.findall(tidy(text))]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    american = _BRITISH.sub(lambda match: {"our": "or", "s": "z"}.get(match[0], "e"), word)
    return next(iter(terms(american)), word) if word.isascii() else word


def resemblance(claim: Row, at: int, source: Row, there: int) -> float:
    """How alike the surroundings of two words are. Near words count most, and those on the same side."""
    score = shared_run(claim, at, source, there) / 2
    for index in _nearby(claim, at):
        offset = index - at
        others = [each - there for each in _nearby(source, there) if source[each].key == claim[index].key != ""]
        score += max(
            ((1 if offset * other > 0 else 0.4) / max(abs(offset), abs(other)) ** 0.5 for other in others), default=0
        )
    return score


def shared_run(claim: Row, at: int, source: Row, there: int) -> int:
    """How many words next to the two are the same, in unbroken order."""
    return sum(matching_words(claim, at + step, source, there + step, step) for step in (-1, 1))


def matching_words(claim: Row, at: int, source: Row, there: int, step: int) -> int:
    count = 0
    while count < REACH and 0 <= at < len(claim) and 0 <= there < len(source) and _same(claim[at], source[there]):
        count, at, there = count + 1, at + step, there + step
    return count


def language(text: str) -> str:
    """A code or the name of a script. Latin letters are English unless they show otherwise."""
    if detect(text) == CHINESE:
        return CHINESE
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in text if letter.isalpha())
    if scripts.total() > 10 and (script := scripts.most_common(1)[0][0]) not in ("LATIN", "MATHEMATICAL"):
        return script
    words = text.lower().split()
    counts = {code: sum(word in listed for word in words) for code, listed in lexicon.FUNCTION_WORDS.items()}
    likeliest = max(counts, key=lambda code: counts[code])
    return likeliest if counts[likeliest] >= 2 else "en"


@lru_cache(maxsize=20_000)
def _word(text: str) -> Word:
    lower = text.lower()
    has_content = lower not in lexicon.FRAMING and lower not in lexicon.NEGATORS and bool(terms(lower))
    return Word(text, lower, (stem(lower)[:KEY_LETTERS] if lower.isalpha() else lower) if has_content else "")


def _same(one: Word, other: Word) -> bool:
    return one.lower == other.lower or (bool(one.key) and stem(one.lower) == stem(other.lower))


def _nearby(words: Row, at: int) -> list[int]:
    return [index for index in range(max(0, at - REACH), min(len(words), at + REACH + 1)) if index != at]
