import io

import pypdfium2 as pdfium
import pytest
from PIL import Image

from sources.parsing import ParseError, parse, render
from tests.bench.parsing import letters, text_under
from tests.parsing.support import prose, saved, section_of, sentences, texts
from tests.support.pdfs import Sheets, make_pdf, wrap, write_pdf


def columns_pdf(text, columns=2, rows=20, row_wise=False, decorate=lambda sheets, page: None, step=13):
    sheets = Sheets()
    pitch = 480 / columns
    lines = wrap(text, pitch - 14, 10)
    for page, start in enumerate(range(0, len(lines), columns * rows)):
        cells = [(index // rows, index % rows, line) for index, line in enumerate(lines[start:][: columns * rows])]
        for column, row, line in sorted(cells, key=lambda cell: cell[1]) if row_wise else cells:
            sheets.line(line, 72 + column * pitch, 110 + row * step, 10)
        decorate(sheets, page)
        sheets.turn()
    return sheets.bytes()


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("row_wise", [False, True])
def test_columns_are_read_in_order_past_heads_footnotes_and_floats(read, columns, row_wise):
    def decorate(sheets, page):
        sheets.line("Journal of River Studies 12 (2019)", 72, 50, 9)
        sheets.line(f"{page + 1} The note on {'abcdef'[page] * 5} was added in proof.", 72, 560, 8)
        sheets.line("0 10 20 30", 100, 440, 7)
        sheets.line("Days of growth", 100, 452, 7)
        sheets.line(f"Figure {page + 1}: Growth of the colony.", 72, 475, 9)
        sheets.line(str(1041 + page), 300, 750, 9)

    parsed = read(columns_pdf(" ".join(prose(60)), columns, row_wise=row_wise, decorate=decorate))
    assert texts(parsed, "body") == prose(60)
    assert texts(parsed, "caption")[0] == "Figure 1: Growth of the colony."
    assert "added in proof" in texts(parsed, "note")[0]
    assert not any("Journal of River" in text or "Days of" in text for text in texts(parsed))
    assert parsed.page_labels[:3] == ["1041", "1042", "1043"]


@pytest.mark.parametrize("every", [1, 5])
def test_a_double_spaced_manuscript_loses_its_line_numbers(read, every):
    def decorate(sheets, page):
        for row in range(every - 1, 25, every):
            sheets.line(str(page * 25 + row + 1), 45, 110 + row * 23, 9)

    assert texts(read(columns_pdf(" ".join(prose(70)), 1, 25, True, decorate, step=23))) == prose(70)


def test_line_end_hyphens_are_mended_and_real_ones_kept(read):
    sheets = Sheets()
    lines = [
        "A long-term study is rare, and so we made a careful measure-",
        "ment of the animals in what is now a rather famous long-",
        "term study of many different people who once had COVID-",
        "19, with the help of both the usual and some unusual pre-",
        "and post-tests of every kind, none of which was ever non-",
        "linear in any way.",
    ]
    for row, line in enumerate(lines):
        sheets.line(line, 72, 200 + 13 * row)
    (text,) = texts(read(sheets.bytes()))
    for words in ("measurement", "famous long-term", "COVID-19", "pre- and post-tests", "non-linear"):
        assert words in text


def test_a_line_of_statistics_at_the_top_of_a_page_stays_in_its_sentence(read):
    opening = "The animals in the northern lake were heavier than the animals in the southern lake in both of the years"
    statistics = "(OR = 1.25, 95% CI 1.10–1.42, p < 0.001; OR = 1.31, 95% CI 1.12–1.55, p < 0.01, n = 240, df = 2)."
    parsed = read(make_pdf(f"{' '.join(prose(3))}\n{opening}", f"{statistics} {' '.join(prose(3, 3))}"))
    assert texts(parsed) == [*prose(3), f"{opening} {statistics}", *prose(3, 3)]


def test_a_drop_cap_joins_its_word(read):
    sheets = Sheets()
    text = " ".join(prose(6))
    sheets.line(text[0], 72, 213, 32)
    for row, line in enumerate(wrap(text[1:], 400)):
        sheets.line(line, 92 if row < 2 else 72, 200 + 13 * row)
    assert texts(read(sheets.bytes())) == prose(6)


def test_an_exponent_does_not_become_a_longer_number(read):
    sheets = Sheets()
    text = sheets.canvas.beginText(72, 500)
    for part, size, rise in (("Each dish held 10", 11, 0), ("5", 7, 4), (" cells after 105 days.", 11, 0)):
        text.setFont("Times-Roman", size)
        text.setRise(rise)
        text.textOut(part)
    sheets.canvas.drawText(text)
    assert texts(read(sheets.bytes())) == ["Each dish held 10⁵ cells after 105 days."]


def test_sections_are_known_and_references_left_out_but_not_the_appendix(read):
    parsed = read(
        make_pdf(
            f"# Abstract\n{prose(1)[0]}\n# 2 Methods\n# 2.1 Animals\n{prose(1, 1)[0]}\n# References\n"
            "Smith, J. (2001). Rivers in winter. Nature 12, 33-40.",
            f"Jones, K. (2002). Lakes in summer. Science 3, 1-9.\n# A Extra results\n{prose(1, 2)[0]}",
            title="Colonies of the river",
        )
    )
    assert parsed.metadata.abstract == prose(1)[0]
    assert section_of(parsed, "Finding 1") == "2 Methods › 2.1 Animals"
    assert section_of(parsed, "Finding 2") == "A Extra results"
    assert texts(parsed) == ["Colonies of the river", *prose(3)]


def test_numbered_references_need_no_heading(read):
    entries = "\n".join(f"{n}. Smith J, Jones K. Rivers in winter. Nature. 200{n};12:33-40." for n in range(1, 5))
    assert texts(read(make_pdf(" ".join(prose(5)) + "\n" + entries))) == prose(5)


@pytest.mark.parametrize("by_column", [False, True])
def test_table_rows_are_cited_whole_after_their_caption(read, by_column):
    sheets = Sheets()
    y = sheets.paragraph(" ".join(prose(5)), 72, 100) + 20
    rows = [("Group", "Count", "Mean"), ("Otters", "12", "3.5"), ("Beavers", "40", "7.25")]
    cells = [(column, row, cell) for row, values in enumerate(rows) for column, cell in enumerate(values)]
    for column, row, cell in sorted(cells) if by_column else cells:
        sheets.line(cell, 100 + 120 * column, y + 13 * row, 10)
    sheets.line("Table 1: Animals counted.", 100, y + 55, 10)
    sheets.paragraph(" ".join(prose(5, 5)), 72, y + 90)
    parsed = read(sheets.bytes())
    assert texts(parsed, "table") == ["Table 1: Animals counted.", *map(" ".join, rows)]
    assert texts(parsed, "body") == prose(10)


@pytest.mark.parametrize(
    "pages", [["Otters"], ["Otters eat fish."] * 5, [f"Page {n} is about otters." for n in range(9)]]
)
def test_short_and_repeated_text_is_not_taken_for_a_running_head(read, pages):
    assert [(s.text, s.page) for s in sentences(read(make_pdf(*pages)))] == [(t, n) for n, t in enumerate(pages, 1)]


def test_chinese_is_joined_across_lines_and_pages(read):
    first, second = "河流中的水獭在冬季主要以鱼类为食" * 4 + "。", "它们在夏季也会捕食青蛙和螃蟹" * 5 + "。"
    parsed = read(make_pdf((first + second)[:84], (first + second)[84:]))
    assert texts(parsed) == [first, second]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("crop", [None, (40, 30, 592, 747)])
def test_highlights_hold_exactly_their_sentence(tmp_path, rotation, crop):
    expected = [*prose(20), *prose(20)]
    document = pdfium.PdfDocument(columns_pdf(" ".join(expected)))
    for page in document:
        page.set_rotation(rotation)
        if crop:
            page.set_cropbox(*crop)
    path = tmp_path / "turned.pdf"
    path.write_bytes(saved(document))
    found = sentences(parse(path))
    assert [sentence.text for sentence in found] == expected
    assert any(len({box.page for box in sentence.boxes}) == 2 for sentence in found)
    assert len({sentence.boxes[0] for sentence in found}) == len(found)
    for sentence in found:
        assert sorted(letters(text_under(path, sentence.boxes))) == sorted(letters(sentence.text))


def test_the_page_image_has_ink_only_under_the_boxes(tmp_path):
    document = pdfium.PdfDocument(make_pdf(" ".join(prose(4))))
    document[0].set_rotation(90)
    document[0].set_cropbox(40, 30, 592, 747)
    path = tmp_path / "paper.pdf"
    path.write_bytes(saved(document))
    image = Image.open(io.BytesIO(render.page_image(path, 1, 900))).convert("L")
    assert (image.width, render.page_size(path, 1)) == (900, (717, 552))
    assert image.getextrema()[0] < 100
    for box in (box for sentence in sentences(parse(path)) for box in sentence.boxes):
        corners = (
            box.x0 * image.width - 1,
            box.y0 * image.height - 1,
            box.x1 * image.width + 2,
            box.y1 * image.height + 2,
        )
        image.paste(255, tuple(map(int, corners)))
    assert image.getextrema()[0] > 200


def test_page_words_and_missing_pages(tmp_path):
    path = write_pdf(tmp_path / "paper.pdf", "Otters eat fish.")
    (line,) = render.page_words(path, 1)
    assert [(word, text_under(path, [box]).strip()) for word, box in line] == [
        (w, w) for w in ("Otters", "eat", "fish.")
    ]
    with pytest.raises(ParseError, match="no page 2"):
        render.page_image(path, 2, 100)
