"""Small PDFs for tests. The same arguments always give the same bytes."""

import io

from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT = 612, 792
CHINESE_FONT = "STSong-Light"
pdfmetrics.registerFont(UnicodeCIDFont(CHINESE_FONT))


class Sheets:
    """A PDF drawn line by line, with y measured from the top."""

    def __init__(self, **options):
        self.output = io.BytesIO()
        self.canvas = Canvas(self.output, pagesize=(WIDTH, HEIGHT), invariant=True, **options)

    def line(self, text, x, y, size=11, font="Times-Roman"):
        self.canvas.setFont(CHINESE_FONT if is_chinese(text) else font, size)
        self.canvas.drawString(x, HEIGHT - y, text)

    def paragraph(self, text, x, y, width=468, size=11, font="Times-Roman"):
        """Draw wrapped text and return the y of the line after it."""
        for line in wrap(text, width, size, font):
            self.line(line, x, y, size, font)
            y += size * 1.25
        return y

    def turn(self):
        self.canvas.showPage()

    def bytes(self):
        self.canvas.save()
        return self.output.getvalue()


def is_chinese(text):
    return any("\u3000" <= character <= "\u9fff" for character in text)


def wrap(text, width, size=11, font="Times-Roman"):
    if is_chinese(text):
        count = int(width // size)
        return [text[start : start + count] for start in range(0, len(text), count)]
    return simpleSplit(text, font, size, width)


def make_pdf(*pages, title="", authors="", first_page=None, password=None):
    """A paper with one sheet for each string. Each line of a string is a paragraph, or a heading if it starts "# ".

    `first_page` prints page numbers from that number on. English and Chinese both work.
    """
    sheets = Sheets(encrypt=password)
    for index, page in enumerate(pages):
        y = 90
        if index == 0 and title:
            y = sheets.paragraph(title, 72, y, size=18, font="Times-Bold") + 8
        if index == 0 and authors:
            y = sheets.paragraph(authors, 72, y, size=12) + 16
        for text in filter(None, page.splitlines()):
            if text.startswith("# "):
                y = sheets.paragraph(text[2:], 72, y + 8, size=13, font="Times-Bold") + 4
            else:
                y = sheets.paragraph(text, 72, y) + 8
        assert y < HEIGHT - 30, "too much text for one sheet"
        if first_page is not None:
            sheets.line(str(first_page + index), WIDTH / 2, HEIGHT - 36, size=9)
        sheets.turn()
    return sheets.bytes()


def write_pdf(path, *pages, **options):
    path.write_bytes(make_pdf(*pages, **options))
    return path


def scanned(pdf, pages=None, dpi=150):
    """The same PDF with these sheets (from 1; default all) as pictures without a text layer."""
    import pypdfium2

    source, result = pypdfium2.PdfDocument(pdf), pypdfium2.PdfDocument.new()
    for index, page in enumerate(source):
        if pages is None or index + 1 in pages:
            picture = io.BytesIO()
            page.render(scale=dpi / 72, grayscale=True).to_pil().save(
                picture, "PDF", resolution=dpi, creationDate=None, modDate=None
            )
            result.import_pages(pypdfium2.PdfDocument(picture.getvalue()))
        else:
            result.import_pages(source, [index])
    output = io.BytesIO()
    result.save(output)
    return output.getvalue()
