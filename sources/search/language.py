"""Tell Chinese from English, and put text into the one form in which it is compared."""

import re
import unicodedata
from functools import cache
from typing import Any

ENGLISH, CHINESE = LANGUAGES = ("en", "zh")

# Japanese and Korean need the same treatment: no English-only model, and no reliance on spaces.
UNSPACED_RUN = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f]+")
_WORD = re.compile("[A-Za-z]{2,}")


def detect(text: str) -> str:
    """An English paragraph may quote some Chinese, and a Chinese question may be mostly English terms."""
    characters = 0 if text.isascii() else sum(map(len, UNSPACED_RUN.findall(text)))
    if characters < 2:
        return ENGLISH
    words = len(_WORD.findall(text))
    return CHINESE if characters >= (words / 4 if words <= 20 else words) else ENGLISH


def normalise(text: str) -> str:
    """Full-width letters become plain ones, and traditional characters simplified."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    return _simplifier().convert(text) if UNSPACED_RUN.search(text) else text


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
