import pytest

from sources.parsing.names import doi_in
from tests.parsing.support import prose
from tests.support.pdfs import Sheets

TITLE = "Winter diet of river otters in two northern lakes and the streams that feed them"


def paper(*extras, stated="", body=""):
    sheets = Sheets()
    sheets.canvas.setTitle(stated)
    sheets.canvas.setAuthor("admin")
    y = sheets.paragraph(TITLE, 72, 130, size=17, font="Times-Bold")
    sheets.line("Ada B. Lovelace1, Chris van der Lee2* and Émile Zola1", 72, y + 8, 12)
    sheets.line("Department of Biology, Northern University", 72, y + 24, 9)
    sheets.paragraph(" ".join(prose(12)) + body, 72, y + 60)
    for extra in extras:
        extra(sheets) if callable(extra) else sheets.line(*extra)
    return sheets.bytes()


@pytest.mark.parametrize("stated", ["", "Microsoft Word - final.doc", "A template for the yearly meeting"])
def test_title_and_authors_come_from_the_print(read, stated):
    metadata = read(paper(("Journal of River Studies", 72, 70, 22), stated=stated)).metadata
    assert metadata.title == TITLE
    assert [(person["given"], person["family"]) for person in metadata.creators] == [
        ("Ada B.", "Lovelace"),
        ("Chris", "van der Lee"),
        ("Émile", "Zola"),
    ]
    assert (metadata.doi, metadata.year) == ("", None)


def test_its_own_doi_and_year(read):
    own = [
        ("Received 3 May 2018; published 12 January 2019", 72, 700, 8),
        ("https://doi.org/10.1234/otter.5", 72, 740, 8),
    ]
    metadata = read(paper(*own, body=" We follow Smith (2001, doi:10.9999/cited.1).")).metadata
    assert (metadata.doi, metadata.year) == ("10.1234/otter.5", 2019)


@pytest.mark.parametrize(
    "lines",
    [
        ["1 Smith, J. (2001). Rivers. Nature 12. doi:10.9999/cited.1"],
        ["1 Smith, J. (2001). Rivers in winter. Nature 12, 33-40.", "https://doi.org/10.9999/cited.1"],
        ["The data are available at", "https://doi.org/10.5061/dryad.12345"],
        ["References", "doi:10.9999/cited.1"],
        ["https://doi.org/10.1145/nnnnnnn.nnnnnnn"],
    ],
)
def test_no_doi_is_better_than_another_works(read, lines):
    assert read(paper(*[(line, 72, 690 + 10 * row, 8) for row, line in enumerate(lines)])).metadata.doi == ""


def test_the_arxiv_stamp_gives_the_id_but_is_not_text(read):
    def stamp(sheets):
        sheets.canvas.rotate(90)
        sheets.canvas.setFont("Times-Roman", 20)
        sheets.canvas.drawString(250, -35, "arXiv:2101.01234v2  [cs.CL]  5 Mar 2022")

    parsed = read(paper(stamp, body=" See arXiv:1706.03762 for more."))
    assert (parsed.metadata.title, parsed.metadata.arxiv_id, parsed.metadata.year) == (TITLE, "2101.01234", 2021)
    assert not any("2101" in passage.text for passage in parsed.passages)


def test_a_doi_keeps_its_own_brackets_only():
    assert doi_in("(see 10.1016/S0140-6736(20)30183-5).") == "10.1016/S0140-6736(20)30183-5"
