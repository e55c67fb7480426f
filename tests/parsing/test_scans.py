import io
import subprocess
import sys

import pypdfium2 as pdfium
import pytest
from PIL import Image

from sources.parsing.pdf.legibility import is_garbled
from tests.parsing.support import prose, saved, sentences, texts
from tests.support.pdfs import make_pdf, scanned

TEXT = "Otters eat fish in winter. They catch frogs in summer, when the water is warm and the reeds have grown tall."


def picture_pdf(image):
    output = io.BytesIO()
    image.save(output, "PDF", resolution=150)
    return output.getvalue()


def test_the_quick_pass_lists_scanned_pages_and_reads_the_rest(read):
    parsed = read(scanned(make_pdf("Beavers build dams.", TEXT, ""), pages=[2]))
    assert (texts(parsed), parsed.ocr_pages, parsed.unread_pages) == (["Beavers build dams."], [2], [])


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_ocr_puts_highlights_where_the_text_layer_would(read, rotation):
    def turned(pdf):
        document = pdfium.PdfDocument(pdf)
        document[0].set_rotation(rotation)
        return saved(document)

    original = turned(make_pdf(TEXT))
    expected, found = sentences(read(original)), sentences(read(scanned(original), ocr=True))
    assert [sentence.text for sentence in found] == [sentence.text for sentence in expected]
    for ours, theirs in zip(found, expected, strict=True):
        for box, true_box in zip(ours.boxes, theirs.boxes, strict=True):
            assert box == pytest.approx(true_box, abs=0.008)


def test_an_illegible_page_costs_only_itself(read):
    blot = Image.new("L", (1275, 1650), 255)
    blot.paste(90, (200, 200, 1000, 1200))
    document = pdfium.PdfDocument(make_pdf("Beavers build dams."))
    for image in (blot, Image.new("L", blot.size, 250)):
        document.import_pages(pdfium.PdfDocument(picture_pdf(image)))
    parsed = read(saved(document), ocr=True)
    assert (texts(parsed), parsed.unread_pages, parsed.ocr_pages) == (["Beavers build dams."], [2], [])


def test_ocr_turns_telemetry_off_before_the_runtime_loads_and_opens_no_socket(tmp_path):
    (tmp_path / "scan.pdf").write_bytes(scanned(make_pdf("Otters eat fish.")))
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
seen = set()
def watch(event, args):
    if event == "import" and args[0].startswith("onnxruntime"):
        seen.add(os.environ.get("ORT_DISABLE_TELEMETRY"))
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(3)
sys.addaudithook(watch)
from sources.parsing import parse
print(parse(sys.argv[1], ocr=True).passages[0].text, seen)
"""
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "scan.pdf"], capture_output=True, text=True)
    assert result.stdout == "Otters eat fish. {'1'}\n", result.stderr


@pytest.mark.parametrize("shift", [-29, 3, 0x6200, 0xF000, 0x60])
def test_text_from_a_font_with_the_wrong_codes_is_garbled(shift):
    assert is_garbled("".join(c if c == " " else chr(ord(c) + shift) for c in " ".join(prose(8))))


@pytest.mark.parametrize(
    "text",
    [
        " ".join(prose(8)),
        "一个世上不为人专业的两个中东人也与我们交了朋友。" * 9,
        "12.5 ± 3 (40%) " * 40,
        "Выдры едят рыбу. " * 30,
    ],
)
def test_real_text_is_not(text):
    assert not is_garbled(text)
