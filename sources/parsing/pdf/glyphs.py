"""Mend characters whose meaning lies in their position or font. Every repair keeps the text's length."""

import re
import unicodedata
from collections.abc import Callable
from itertools import islice

import pypdfium2 as pdfium

from sources.parsing.cleaning import ACCENTS, RAISED

_STRAY_ACCENT = re.compile(rf"[{''.join(ACCENTS)}](?<=\s.)(?!\S)")
_DIGITS = re.compile(r"\d[\d.,−–-]*(?:\r\n[\d,−–-]*)?\d")
# TeX's symbol fonts leave these without a character, or draw them from two.
_TEX = {"\x0f": ("MI", "ϵ"), "6=": ("SY", " ≠"), "\rc": ("SY", " ©")}
_TEX_GLYPH = re.compile("|".join(_TEX))
_MAX_REPAIRS = 500


def mend(text: str, layer: pdfium.PdfTextPage, font_at: Callable[[int], str]) -> str:
    text = _TEX_GLYPH.sub(lambda glyph: _tex_glyph(glyph[0], font_at(glyph.start())), text)
    for stray in list(islice(_STRAY_ACCENT.finditer(text), _MAX_REPAIRS)):
        text = _place_accent(text, stray.start(), layer)
    return _DIGITS.sub(lambda digits: _with_exponent(digits, layer), text, _MAX_REPAIRS)


def _tex_glyph(glyph: str, font: str) -> str:
    family, character = _TEX[glyph]
    return character if family in font.upper() or "Math" in font else glyph


def _place_accent(text: str, at: int, layer: pdfium.PdfTextPage) -> str:
    """TeX draws an accent apart from its letter, and PDFium may list it at the line's end."""
    left, bottom, right, _ = layer.get_charbox(at)
    for index in range(at - 1, max(at - 200, -1), -1):
        x0, y0, x1, y1 = layer.get_charbox(index)
        if x0 <= (left + right) / 2 <= x1 and abs(bottom - y1) < 1.5 * (y1 - y0):
            letter = unicodedata.normalize("NFC", text[index].replace("ı", "i") + ACCENTS[text[at]])
            if len(letter) == 1:
                return f"{text[:index]}{letter}{text[index + 1 : at]} {text[at + 1 :]}"
    return text


def _with_exponent(digits: re.Match[str], layer: pdfium.PdfTextPage) -> str:
    """Ten cubed, or a number with a footnote mark, must not read as a longer number."""
    _, base, _, top = layer.get_charbox(digits.start())
    _, raised, _, raised_top = layer.get_charbox(digits.end() - 1)
    height = top - base
    if not (0.35 * height < raised - base < height and 0.4 * height < raised_top - raised < 0.9 * height):
        return digits[0]
    floor = base + 0.3 * height
    first = next(
        (
            offset
            for offset, character in enumerate(digits[0])
            if not character.isspace() and layer.get_charbox(digits.start() + offset)[1] > floor
        ),
        len(digits[0]),
    )
    return digits[0][:first] + digits[0][first:].translate(RAISED)
