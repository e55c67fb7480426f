import base64

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from sources.parsing import limits
from tests.parsing.support import prose, saved, section_of, texts, zipped
from tests.support.pdfs import make_pdf

WESTERN = "The café’s “naïve” study cost €5 – or so. Müller measured 20 °C."
SIMPLIFIED = "水獭在冬季主要以鱼类为食。它们在夏季也会捕食青蛙。"
TRADITIONAL = "水獺在冬季主要以魚類為食。牠們在夏季也會捕食青蛙。"
PAGE = """<html><head><title>Otters | River News</title><meta name="citation_author" content="Lovelace, Ada">
<meta name="citation_doi" content="10.1234/otter.5"><script>var hidden = "Script text.";</script></head><body>
<nav>Home page.</nav><article><h1>Otters</h1><h2>Diet</h2><p>They eat <b>fi</b>sh &amp; 10<sup>3</sup> frogs.</p>
<p hidden>Unseen text.</p><table><tr><td>Pike</td><td>12</td></tr></table>
<h2>References</h2><p>Smith 2001.</p></article><footer>All rights reserved.</footer></body></html>"""
PAGE_TEXT = ["They eat fish & 10³ frogs.", "Pike | 12"]


@pytest.mark.parametrize("name", ["notes.TXT", "notes.md", "notes.html"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, encoding) for text in (WESTERN, SIMPLIFIED) for encoding in ("utf-8-sig", "utf-16")]
    + [(WESTERN, "cp1252"), (SIMPLIFIED, "gbk"), (TRADITIONAL, "big5"), (TRADITIONAL, "gbk")],
)
def test_text_reads_the_same_however_it_was_saved(read, name, text, encoding):
    expected = texts(read(f"{text}\n\n{text}", name))
    assert "".join(expected).replace(" ", "") == text.replace(" ", "") * 2
    assert texts(read(f"{text}\r\n\r\n{text}\r\n".encode(encoding), name)) == expected


def test_plain_text_is_unwrapped_and_has_sections(read):
    text = (
        "Otter notes\nOtters were counted along the river by Ada Lovelace and by\nCharles Babbage in the winter.\n"
        "Results\nWe saw twelve.\n\nReferences\nSmith, J. (2001). Rivers."
    )
    parsed = read(text, "notes.txt")
    assert texts(parsed) == [
        "Otter notes",
        "Otters were counted along the river by Ada Lovelace and by Charles Babbage in the winter.",
        "We saw twelve.",
    ]
    assert section_of(parsed, "twelve") == "Results"


def test_markdown(read):
    parsed = read(
        "---\nauthor: Ada Lovelace\ndate: 2019-03-01\n---\n# Otters\n## Diet\n### Winter\n"
        "They eat **fish** from [lakes](https://example.org) in a List<String>.\n\n|a|b|\n|-|-|\n|Pike|12|\n",
        "notes.md",
    )
    assert texts(parsed) == ["They eat fish from lakes in a List<String>.", "a | b", "Pike | 12"]
    assert section_of(parsed, "fish") == "Diet › Winter"
    metadata = parsed.metadata
    assert (metadata.title, metadata.year, metadata.creators[0]["family"]) == ("Otters", 2019, "Lovelace")


def test_a_web_page_without_its_surroundings(read):
    parsed = read(PAGE, "page.html")
    assert (texts(parsed), section_of(parsed, "fish")) == (PAGE_TEXT, "Diet")
    assert (parsed.metadata.title, parsed.metadata.doi) == ("Otters", "10.1234/otter.5")
    assert parsed.metadata.creators == [{"family": "Lovelace", "given": "Ada"}]


@pytest.mark.parametrize("filename", ["snapshot.zip", "page.html"])
@pytest.mark.parametrize("member", ["page.html", base64.b64encode(b"page.html").decode() + "%ZB64"])
def test_a_zipped_snapshot(read, filename, member):
    assert texts(read(zipped({"ad.html": "<p>Buy.</p>", member: PAGE, "a.css": ""}), filename)) == PAGE_TEXT


def test_jats(read, tmp_path):
    (tmp_path / "secret").write_text("Secret text.")
    parsed = read(
        f"""<!DOCTYPE article SYSTEM "JATS.dtd" [<!ENTITY leak SYSTEM "{tmp_path / "secret"}">]><article><front>
        <article-meta><article-id pub-id-type="doi">10.1234/otter.5</article-id>
        <title-group><article-title>Otters</article-title></title-group><pub-date><year>2019</year></pub-date>
        <abstract><sec><title>Aim</title><p>To count.</p></sec></abstract></article-meta></front>
        <body><sec><title>Diet</title><p>They eat <fig><label>Fig 1.</label><caption><p>A pike.</p></caption></fig>
        fish &ndash; mostly.</p><p>&leak;</p></sec></body><back><ref-list><ref>Smith 2001.</ref></ref-list>
        <app-group><app><title>Appendix</title><p>More counts.</p></app></app-group></back></article>""",
        "paper.nxml",
    )
    assert [text for text in texts(parsed) if text != "&leak;"] == [
        "To count.",
        "They eat fish – mostly.",
        "Fig 1. A pike.",
        "More counts.",
    ]
    assert [passage.section for passage in parsed.passages] == ["Abstract › Aim", "Diet", "Diet", "Appendix"]
    assert (parsed.metadata.doi, parsed.metadata.year, parsed.metadata.abstract) == (
        "10.1234/otter.5",
        2019,
        "To count.",
    )


def word_file():
    document = docx.Document()
    document.add_heading("Otters", 0)
    document.add_heading("Diet", 1)
    paragraph = document.add_paragraph("They eat ")
    for change in (
        "<w:del {}><w:r><w:delText>moss</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>fish.</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    first, second = document.add_table(1, 2).rows[0].cells
    first.text, second.text = "Pike", "12"
    document.add_paragraph().add_run("References").bold = True
    document.add_paragraph("Smith 2001.")
    return saved(document)


def test_word_with_tracked_changes(read):
    parsed = read(word_file(), "paper.docx")
    assert (parsed.metadata.title, section_of(parsed, "fish")) == ("Otters", "Diet")
    assert texts(parsed) == ["They eat fish.", "Pike | 12"]


def slides_file():
    deck = pptx.Presentation()
    for title, text in (("Otters", "They swim."), ("Diet", "They eat fish.")):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    slide.notes_slide.notes_text_frame.text = "Mention pike."
    return saved(deck)


def test_slides_are_cited_by_number(read):
    parsed = read(slides_file(), "talk.pptx")
    assert parsed.metadata.title == "Otters"
    assert [section_of(parsed, words) for words in ("swim", "fish", "pike")] == [
        "Slide 1: Otters",
        *["Slide 2: Diet"] * 2,
    ]


BOOK = {
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>',
    "b/book.opf": """<package xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata><dc:title>Otters</dc:title></metadata>
        <manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
        <item id="z" href="z%20z.xhtml" media-type="application/xhtml+xml"/></manifest>
        <spine><itemref idref="z"/><itemref idref="a"/></spine></package>""",
    "b/a.xhtml": "<html><head><title/></head><body><h1>Two</h1><p>They eat fish.</p></body></html>",
    "b/z z.xhtml": '<?xml version="1.0" encoding="utf-8"?><html><body><h1>One</h1><p>They swim.</p></body></html>',
}


def test_epub_chapters_in_reading_order(read):
    parsed = read(zipped(BOOK), "book.epub")
    assert [(passage.section, passage.text) for passage in parsed.passages] == [
        ("One", "They swim."),
        ("Two", "They eat fish."),
    ]
    assert parsed.metadata.title == "Otters"


PDF = make_pdf(*prose(3))
LOCKED_BOOK = BOOK | {"META-INF/encryption.xml": '<encryption><CipherReference URI="b/a.xhtml"/></encryption>'}


@pytest.mark.parametrize(
    ("content", "name", "code"),
    [
        (b"", "a.pdf", "empty_file"),
        (make_pdf("Text.", password="secret"), "a.pdf", "password"),
        (PDF[: len(PDF) // 2], "a.pdf", "truncated"),
        (b"%PDF-1.4\nnonsense\n%%EOF", "a.pdf", "damaged"),
        (b"just words", "a.pdf", "damaged"),
        (make_pdf(""), "a.pdf", "no_text"),
        ("\ufeff\n<!DOCTYPE html><html>Sign in</html>", "a.pdf", "web_page"),
        ("<p>Sign in</p><input type=password>", "a.html", "web_page"),
        (word_file()[:5000], "a.docx", "truncated"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "a.docx", "password"),
        (b"\xd0\xcf\x11\xe0 an old Word file", "a.docx", "unsupported_format"),
        (zipped({"a.txt": "Text."}), "a.docx", "damaged"),
        (zipped({"a.pdf": PDF}), "a.zip", "unsupported_archive"),
        (zipped(LOCKED_BOOK), "a.epub", "drm"),
        ("<catalog><book>Text.</book></catalog>", "a.xml", "unsupported_format"),
        ("<article><body><p>Text.", "a.xml", "truncated"),
        ("<article>" + "<sec>" * 5000, "a.xml", "too_deep"),
        ("<div>" * 5000 + "Text.", "a.html", "too_deep"),
        (bytes(range(256)) * 20, "a.txt", "not_text"),
        (" \r\n", "a.md", "no_text"),
        (b"GIF89a", "a.gif", "unsupported_format"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_each_fault_has_its_own_reason(refusal, content, name, code):
    assert refusal(content, name) == code


def test_a_pdf_is_known_by_its_content(read):
    assert texts(read(PDF, "1706.03762")) == prose(3)


@pytest.mark.parametrize(
    ("limit", "value", "content", "name", "code"),
    [
        ("MAX_FILE_BYTES", 100, PDF, "a.pdf", "too_large"),
        ("MAX_PAGES", 2, PDF, "a.pdf", "too_many_pages"),
        ("MAX_CHARACTERS", 100, PDF, "a.pdf", "too_much_text"),
        ("MAX_CHARACTERS", 10, zipped(BOOK), "a.epub", "too_much_text"),
        ("MAX_UNPACKED_BYTES", 10_000, zipped({"a.html": "a" * 10_001}), "a.zip", "archive_too_large"),
        ("MAX_ARCHIVE_MEMBERS", 3, zipped(BOOK), "a.epub", "too_many_members"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(refusal, monkeypatch, limit, value, content, name, code):
    monkeypatch.setattr(limits, limit, value)
    assert refusal(content, name) == code
