"""Decide whether a page's text layer can be trusted."""

import re

import numpy as np
import pypdfium2 as pdfium

_UNMAPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x80-\x9f\ud800-\uf8ff\ufffd]")
_LATIN_SYMBOL = re.compile("[\xa1-\xff]")
_IDEOGRAPHS = re.compile("[\u3400-\u4dbf\u4f00-\u9fff]{5}")
_STAMP_CHARACTERS = 300


def needs_ocr(page: pdfium.PdfPage, text: str) -> bool:
    if not text.strip():
        return pdfium.raw.FPDFPage_CountObjects(page) > 0
    return is_garbled(text) or (len(text) < _STAMP_CHARACTERS and _is_picture(page))


def _is_picture(page: pdfium.PdfPage) -> bool:
    """A scan may carry a little real text, such as a library's download stamp."""
    images = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE], max_depth=3))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return covered > 0.7 * page.get_width() * page.get_height()


def is_garbled(text: str) -> bool:
    """Whether a font's codes came out as the wrong characters."""
    counts = np.bincount(np.frombuffer(text.encode("ascii", "ignore"), np.uint8), minlength=128)
    visible = len(text) - counts[list(b" \r\n.")].sum()
    letters = counts[65:91].sum() + counts[97:123].sum()
    if letters > 200 and letters > visible / 2 and counts[list(b"aeiouyAEIOUY")].sum() < 0.22 * letters:
        return True
    if letters > 0.7 * visible or visible < 20:
        return False
    if len(_UNMAPPED.findall(text)) > visible / 4 or len(_LATIN_SYMBOL.findall(text)) > visible / 2:
        return True
    if visible > 200 and counts[list(b"!\"#$%&'*;<>?@\\^`~")].sum() > visible / 3:
        return True
    # An alphabet shifted into the Chinese range lands on neighbouring code points; Chinese words do not.
    runs = _IDEOGRAPHS.findall(text)
    return sum(ord(max(run)) - ord(min(run)) < 96 and len(set(run)) > 2 for run in runs) > 1
