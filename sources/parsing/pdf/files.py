"""Open a PDF, or say why it cannot be opened."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2 as pdfium

from sources.parsing import limits
from sources.parsing.errors import ParseError

if TYPE_CHECKING:
    from PIL.Image import Image

_PDFIUM = threading.RLock()  # the library is not thread-safe, even across documents
_LOCKED = {pdfium.raw.FPDF_ERR_PASSWORD: "password", pdfium.raw.FPDF_ERR_SECURITY: "drm"}
_MAX_SIDE = 16_000


@contextmanager
def open_pdf(path: Path) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            raise ParseError(_LOCKED.get(error.err_code) or damage(path)) from error
        except OSError as error:
            raise ParseError("unreadable", error.strerror or type(error).__name__) from error
        with closing(document):
            yield document


@contextmanager
def open_page(document: pdfium.PdfDocument, number: int) -> Iterator[pdfium.PdfPage]:
    if not 1 <= number <= len(document):
        raise ParseError("no_such_page", str(number))
    try:
        with closing(document[number - 1]) as page:
            yield page
    except pdfium.PdfiumError as error:
        raise ParseError("damaged") from error


def damage(path: Path) -> str:
    """The error code for a PDF that cannot be read: a whole one ends with its end-of-file mark."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1024))
        return "damaged" if b"%%EOF" in file.read() else "truncated"


def draw(page: pdfium.PdfPage, scale: float) -> "Image":
    """The page as displayed, at `scale` pixels a point or as near as the limit on pixels allows."""
    width, height = page.get_size()
    scale = min(scale, math.sqrt(limits.MAX_IMAGE_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
    # Sizes are rounded up, so an exact scale could come out one pixel too wide.
    return page.render(scale=scale * (1 - 1e-9), rev_byteorder=True).to_pil()
