"""PDF to passages."""

from pathlib import Path

from sources.parsing.cleaning import clean
from sources.parsing.passages import Paragraph, build_passages
from sources.parsing.pdf.files import open_page, open_pdf
from sources.parsing.sentences import sentence_spans
from sources.parsing.types import Box, Metadata, Parsed, Sentence


def read(path: Path) -> Parsed:
    paragraphs = []
    with open_pdf(path) as document:
        for number in range(1, len(document) + 1):
            with open_page(document, number) as page:
                width, height = page.get_size()
                layer = page.get_textpage()
                text = layer.get_text_range()
                sentences = []
                for start, end in sentence_spans(text):
                    rects = [layer.get_rect(i) for i in range(layer.count_rects(start, end - start))]
                    boxes = [Box(number, a / width, 1 - d / height, c / width, 1 - b / height) for a, b, c, d in rects]
                    sentences.append(Sentence(clean(text[start:end]), number, boxes))
                paragraphs.append(Paragraph(sentences))
        return Parsed("pdf", Metadata(), build_passages(paragraphs), [str(n + 1) for n in range(len(document))])
