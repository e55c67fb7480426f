"""How well papers are read: `python -m tests.bench.parsing [--sentences N] [--pages N] [--ocr] [--show HALF]`.

Papers sorted by file name alternate between a development half and a held-out half.
"""

import argparse
import ctypes
import json
import random
import re
import tempfile
import time
import unicodedata
from bisect import bisect_left
from collections import Counter
from functools import cache
from pathlib import Path

import pypdfium2 as pdfium
from lxml import etree

from sources.parsing import isolated, parse, render
from sources.parsing.sentences import split_sentences

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
CITATION_MARK = re.compile(r"\[[\d\s,;–-]+\]")


def letters(text):
    """Letters and digits only, so that spacing, hyphens, accents and ligatures do not matter."""
    decomposed = unicodedata.normalize("NFKD", text.replace("ı", "i").replace("ˆ", "").replace("ˇ", ""))
    return "".join(filter(str.isalnum, decomposed)).casefold()


def records(data):
    lines = (data / "pdfs" / "metadata.jsonl").read_text().splitlines()
    rows = sorted(map(json.loads, lines), key=lambda row: row["file"])
    return [
        row | {"half": ("dev", "held-out")[index % 2], "path": data / "pdfs" / row["file"]}
        for index, row in enumerate(rows)
    ]


def sentences_of(parsed):
    return [sentence for passage in parsed.passages for sentence in passage.sentences]


def check_metadata(row, parsed):
    """Yield (measure, passed, what was found)."""
    found = parsed.metadata
    if row.get("title"):
        yield "title right", letters(found.title) == letters(row["title"]), (found.title, row["title"])
    if row.get("year"):
        yield "year right", found.year == row["year"], (found.year, row["year"])
    if row.get("authors"):
        families = [letters(creator["family"].split()[-1]) for creator in found.creators]
        right = len(families) == len(row["authors"]) and all(
            map(str.__contains__, map(letters, row["authors"]), families)
        )
        yield "every author right, in order", right, (families, row["authors"])
    if row.get("doi"):
        yield "DOI not wrong", found.doi.lower() in ("", row["doi"].lower()), found.doi
        with pdfium.PdfDocument(row["path"]) as document:
            printed = letters(row["doi"]) in letters(document[0].get_textpage().get_text_range())
        if printed:
            yield "DOI found where page 1 prints it", found.doi.lower() == row["doi"].lower(), found.doi


def body_sentences(path):
    body = etree.parse(path, etree.XMLParser(resolve_entities=False)).find("body")
    etree.strip_elements(
        body, "fig", "table-wrap", "supplementary-material", "disp-formula", "tex-math", with_tail=False
    )
    paragraphs = (" ".join("".join(p.itertext()).split()) for p in body.iter("p") if p.find(".//p") is None)
    return [sentence for paragraph in paragraphs for sentence in split_sentences(paragraph)]


def check_reading_order(row, parsed, data):
    """A sentence is whole if it is exactly one of ours, and in order if it is on the longest rising chain of those."""
    path = data / "pdfs" / "jats" / f"{row['path'].stem}.jats.xml"
    if not path.exists():
        return
    places = {}
    for index, sentence in enumerate(sentences_of(parsed)):
        places.setdefault(letters(CITATION_MARK.sub("", sentence.text)), []).append(index)
    truth = body_sentences(path)
    ends, chains = [], []
    for number, sentence in enumerate(truth):
        for place in reversed(places.get(letters(CITATION_MARK.sub("", sentence)), [])):
            length = bisect_left(ends, place)
            ends[length : length + 1] = [place]
            chains[length : length + 1] = [[*(chains[length - 1] if length else []), number]]
    in_order = set(chains[-1] if chains else [])
    for number, sentence in enumerate(truth):
        yield "JATS sentences whole and in order", number in in_order, sentence


@cache
def characters(path, number):
    """Each character with its centre on the displayed page, by PDFium's own mapping rather than the parser's."""
    found = []
    with pdfium.PdfDocument(path) as document:
        page = document[number - 1]
        layer = page.get_textpage()
        x, y = ctypes.c_int(), ctypes.c_int()
        for index in range(layer.count_chars()):
            left, bottom, right, top = layer.get_charbox(index)
            pdfium.raw.FPDF_PageToDevice(page, 0, 0, 100_000, 100_000, 0, (left + right) / 2, (top + bottom) / 2, x, y)
            found.append((chr(pdfium.raw.FPDFText_GetUnicode(layer, index)), x.value / 1e5, y.value / 1e5))
    return found


def text_under(path, boxes):
    text = "".join(
        character
        for box in boxes
        for character, x, y in characters(path, box.page)
        if box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1
    )
    # The text layer has only font positions for these two TeX symbols.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\x0f", "ϵ").replace("6=", "≠")


def missing(text, other):
    return "".join((Counter(letters(text)) - Counter(letters(other))).elements())


def check_highlights(papers, count):
    """The same letters and digits, no more and no fewer. PDFium's order within a line differs on turned pages."""
    everything = [(row, sentence) for row, parsed in papers for sentence in sentences_of(parsed)]
    for row, sentence in random.Random(0).sample(everything, count):
        under = text_under(row["path"], sentence.boxes)
        same = sorted(letters(under)) == sorted(letters(sentence.text.replace("6=", "≠")))
        yield (
            row,
            (
                "text under the highlight is the quote",
                same,
                (missing(sentence.text, under), missing(under, sentence.text), sentence.text),
            ),
        )


def measure(data=DATA, sentences=500, ocr=False, show=""):
    """{measure: {half: (passed, of)}}. A paper that needs OCR counts as missed without `ocr`."""
    quick = [(row, parse(row["path"])) for row in records(data)]
    papers = [(row, parse(row["path"], ocr=True) if ocr and parsed.ocr_pages else parsed) for row, parsed in quick]
    results = [(row, check) for row, parsed in papers for check in check_metadata(row, parsed)]
    results += [(row, check) for row, parsed in papers for check in check_reading_order(row, parsed, data)]
    results += check_highlights([(row, parsed) for row, parsed in quick if not parsed.ocr_pages], sentences)
    passed, total = Counter(), Counter()
    for row, (name, right, detail) in results:
        for half in ("all", row["half"]):
            passed[name, half] += right
            total[name, half] += 1
        if not right and show == row["half"]:
            print(f"{name}: {row['file']}: {detail}")
    return {name: {half: (passed[name, half], total[name, half]) for half in ("all", "held-out")} for name, _ in total}


def speed(pages):
    paths = sorted((DATA / "pdfs" / "english").glob("*.pdf"))
    papers = [isolated.parse(path) for path in paths]
    spent = sum(isolated.call(cost_of, path)[0] for path in paths)
    lengths = [len(passage.text) for parsed in papers for passage in parsed.passages]
    print(f"pdfs/english: {sum(parsed.page_count for parsed in papers)} pages in {spent:.2f} CPU s")
    print(f"  {len(lengths)} passages of {sum(lengths) / len(lengths):.0f} characters on average")
    times = []
    for path in paths:
        start = time.perf_counter()
        render.page_image(path, 1, 1400)
        times.append(1000 * (time.perf_counter() - start))
    usual = sorted(times)
    print(f"page image: p50 {usual[len(usual) // 2]:.0f} ms, p95 {usual[-3]:.0f} ms")
    with tempfile.TemporaryDirectory() as folder, pdfium.PdfDocument(paths[0]) as source:
        for count in (pages // 10, pages):
            with pdfium.PdfDocument.new() as book:
                book.import_pages(source, [index % len(source) for index in range(count)])
                book.save(Path(folder, "book.pdf"))
            seconds, megabytes = isolated.call(cost_of, Path(folder, "book.pdf"))
            print(f"{count} pages in one file: {seconds:.1f} CPU s, peak {megabytes} MB")


def cost_of(path):
    start = time.process_time()
    parse(path)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return time.process_time() - start, int(peak[1]) // 1024


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--sentences", type=int, default=500, help="highlights to check")
    arguments.add_argument("--pages", type=int, default=3000, help="of the long file; 0 skips all timings")
    arguments.add_argument("--ocr", action="store_true", help="also read the papers that need OCR")
    arguments.add_argument("--show", choices=["dev", "held-out"], help="print the misses of one half")
    options = arguments.parse_args()
    for name, halves in measure(DATA, options.sentences, options.ocr, options.show).items():
        print(f"{name:40}", *(f"{half} {a}/{b} ({a / max(b, 1):.1%})".ljust(28) for half, (a, b) in halves.items()))
    if options.pages:
        speed(options.pages)


if __name__ == "__main__":
    # Imported by name, so that the reading subprocess can import `cost_of` too.
    from tests.bench import parsing

    parsing.main()
