import json

import pytest

from sources.parsing import ParseError, isolated
from tests.bench.parsing import check_highlights, measure
from tests.parsing.support import texts

pytestmark = pytest.mark.corpus

# Words that can be seen on the first page of each file that needs OCR.
SCANS = {
    "odd-pdfs/derived-scan-paper-en.pdf": "This algorithm has been implemented in an experimental",
    "odd-pdfs/derived-scan-paper-zh.pdf": "多维度汉语学习者文本纠错要求在最小改动和流利提升两个维度",
    "odd-pdfs/scan-c02-22.pdf": "We scrouched down and laid still.",
    "odd-pdfs/scan-cardinal.pdf": "Each track may be assigned to one of 16 MIDI channels.",
    "odd-pdfs/scan-linn.pdf": "Each track may be assigned to one of 16 MIDI channels.",
    "odd-pdfs/scan-skew.pdf": "Each track may be assigned to one of 16 MIDI channels.",
    "pdfs/chinese/cltc2022-track1-rank3-liu.pdf": "This document describes the system",
}


def test_every_file_is_read_waits_for_ocr_or_is_refused_for_its_true_reason(corpus):
    records = map(json.loads, (corpus / "odd-pdfs" / "metadata.jsonl").read_text().splitlines())
    expected = {f"odd-pdfs/{record['file']}": "password" for record in records if record["password"]}
    unread = {}
    for folder in ("pdfs", "odd-pdfs", "formats"):
        for path in (corpus / folder).rglob("*.*"):
            if path.name == "metadata.jsonl":
                continue
            name = path.relative_to(corpus).as_posix()
            try:
                parsed = isolated.parse(path)
            except ParseError as error:
                unread[name] = error.code
            else:
                assert not parsed.unread_pages, name
                if parsed.ocr_pages:
                    unread[name] = "ocr"
    assert unread == expected | dict.fromkeys(SCANS, "ocr")


@pytest.mark.parametrize("name", [pytest.param(n, marks=() if "-zh" in n else pytest.mark.slow) for n in SCANS])
def test_scans_are_read(corpus, name):
    parsed = isolated.parse(corpus / name, ocr=True)
    assert (parsed.ocr_pages, parsed.unread_pages) == ([], [])
    assert sum(SCANS[name] in text for text in texts(parsed)) >= (4 if "cardinal" in name else 1)


@pytest.mark.parametrize("name", ["derived-rotated-pages.pdf", "derived-cropbox-offset.pdf"])
def test_turning_or_cropping_a_paper_changes_neither_text_nor_highlights(corpus, name):
    path = corpus / "odd-pdfs" / name
    parsed = isolated.parse(path)
    assert texts(parsed, "body") == texts(isolated.parse(corpus / "pdfs" / "english" / "W17-3513.pdf"), "body")
    assert sum(same for _, (_, same, _) in check_highlights([({"path": path}, parsed)], 100)) >= 99


def test_quality(corpus):
    shares = {name: halves["all"][0] / halves["all"][1] for name, halves in measure(corpus).items()}
    assert shares["title right"] >= 0.92
    assert shares["DOI not wrong"] == shares["DOI found where page 1 prints it"] == 1
    assert shares["JATS sentences whole and in order"] >= 0.9
    assert shares["text under the highlight is the quote"] >= 0.99
