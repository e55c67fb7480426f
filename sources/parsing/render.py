"""Page images, in the frame that boxes refer to. Thread-safe: PDFium is not, and may crash, so it runs isolated."""

import io
from pathlib import Path

from sources.parsing import isolated
from sources.parsing.types import Box

MEDIA_TYPE = "image/jpeg"


def page_image(path: Path | str, page: int, width: int) -> bytes:
    """The sheet (from 1) as a JPEG, `width` pixels wide."""
    return isolated.call(_page_image, Path(path).absolute(), page, width)


def page_size(path: Path | str, page: int) -> tuple[float, float]:
    """Width and height of the sheet as displayed, in points."""
    return isolated.call(_page_size, Path(path).absolute(), page)


def page_words(path: Path | str, page: int) -> list[list[tuple[str, Box]]]:
    """The words of each line of the sheet's text layer, in reading order; none for a scan."""
    return isolated.call(_page_words, Path(path).absolute(), page)


def _page_image(path: Path, number: int, width: int) -> bytes:
    from sources.parsing.pdf.files import draw, open_page, open_pdf

    with open_pdf(path) as document, open_page(document, number) as page:
        image = draw(page, width / page.get_width())
    output = io.BytesIO()
    image.save(output, "JPEG", quality=85)
    return output.getvalue()


def _page_words(path: Path, number: int) -> list[list[tuple[str, Box]]]:
    from sources.parsing.pdf.words import page_words

    return page_words(path, number)


def _page_size(path: Path, number: int) -> tuple[float, float]:
    from sources.parsing.pdf.files import open_page, open_pdf

    with open_pdf(path) as document, open_page(document, number) as page:
        return page.get_size()
