"""Turn extracted characters into the text that a person would have typed."""

import re
import unicodedata

from sources.parsing.sentences import CJK

_INVISIBLE = re.compile(
    "\x1b\\[[\\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ue000-\uf8ff\ufeff\ufffd-\uffff]"
)
# Ligatures, mathematical alphabets, and the radicals that PDFs give for Chinese characters of the same shape.
_LOOK_ALIKES = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc\U0001d400-\U0001d7ff]+")
ACCENTS = dict(zip("¨´ˆ˜ˇ˘˚¸˝", "\u0308\u0301\u0302\u0303\u030c\u0306\u030a\u0327\u030b", strict=True))
RAISED = str.maketrans("0123456789−–-+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")
_LOOSE_ACCENT = re.compile(f"([{''.join(ACCENTS)}])([A-Za-zı])")
_WIDE = f"{CJK}\u3001-\u303f\uff01-\uff5e"
_SPACE_IN_CHINESE = re.compile(f" (?<=[{_WIDE}] )(?=[{_WIDE}])")


def clean(text: str) -> str:
    """One line of storable text."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    # PDFium gives a character beyond the basic plane as its two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _LOOK_ALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def clean_typeset(text: str) -> str:
    """Also mend what typesetting leaves: accents drawn apart from their letters, and Chinese broken over lines."""
    if text.isascii():
        return clean(text)
    return close_up_chinese(clean(_LOOSE_ACCENT.sub(_accented, text)))


def close_up_chinese(text: str) -> str:
    return _SPACE_IN_CHINESE.sub("", text)


def _accented(found: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", found[2].replace("ı", "i") + ACCENTS[found[1]])
    return letter if len(letter) == 1 else found[0]
