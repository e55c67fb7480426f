"""Damaged and odd files give text or a reason. These run in process, where a reader's own bug cannot hide."""

import io
import random
import zipfile

import pytest

from sources.parsing import ParseError
from tests.parsing.support import WORDS, prose, sentences, zipped
from tests.parsing.test_formats import BOOK, PAGE, slides_file, word_file
from tests.support.pdfs import Sheets


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 3, 20])):
        at, length = rng.randrange(len(data) + 1), rng.choice([1, 1, 4, 60])
        other = rng.randrange(len(data) + 1)
        data[at : at + length] = rng.choice([b"", rng.randbytes(length), data[other : other + length], b"9" * length])
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data)


def mutated_inside(data, rng):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice(list(members))
    return zipped(members | {name: mutated(members[name], rng)})


def check(parsed):
    assert parsed.passages or parsed.ocr_pages
    assert b"\x00" not in " ".join([parsed.metadata.title, parsed.metadata.doi, *parsed.page_labels]).encode()
    for sentence in sentences(parsed):
        assert sentence.text.strip() and b"\x00" not in sentence.text.encode()
        assert bool(sentence.boxes) == (parsed.format == "pdf")
        for box in sentence.boxes:
            assert 1 <= box.page <= parsed.page_count and 0 <= box.x0 <= box.x1 <= 1 and 0 <= box.y0 <= box.y1 <= 1


def survives(read, data, name):
    try:
        check(read(data, name))
    except ParseError:
        return False
    return True


SCRAPS = [*WORDS, *prose(3), "Abstract", "References", "Table 1:", "Figure 2.", "1", "12", "2.1 Methods", "-", "x = 2"]
SCRAPS += [
    "meas-",
    "摘要",
    "这是一个句子。",
    "doi:10.1234/a.",
    "•",
    "Ada Lovelace",
    "´",
    "10 5",
    "iv",
    " ",
    ".",
    "(",
    "*",
]


def scattered_pdf(rng):
    sheets = Sheets(pageCompression=0)
    for _ in range(rng.randint(1, 4)):
        x, y = 72, 60
        for _ in range(rng.randint(1, 40)):
            x, y = rng.choice([(x, y + 13), (72, y + 13), (x + 60, y), (rng.uniform(-50, 650), rng.uniform(-50, 850))])
            text = " ".join(rng.choices(SCRAPS, k=rng.choice([1, 1, 2, 6])))
            sheets.line(
                text, x, y, rng.choice([11, 11, 11, 8, 18, 0.01, 300]), rng.choice(["Times-Roman", "Times-Bold"])
            )
            if rng.random() < 0.02:
                sheets.canvas.rotate(rng.choice([3, 45, 90]))
        sheets.turn()
    return sheets.bytes()


def test_any_arrangement_of_text(read):
    assert sum(survives(read, scattered_pdf(random.Random(seed)), "a.pdf") for seed in range(150)) > 120


SAMPLES = {
    "a.pdf": lambda: scattered_pdf(random.Random(0)),
    "a.docx": word_file,
    "a.pptx": slides_file,
    "a.epub": lambda: zipped(BOOK),
    "a.zip": lambda: zipped({"a.html": PAGE}),
    "a.html": PAGE.encode,
    "a.md": ("---\ntitle: A\n---\n# Otters\n" + PAGE).encode,
    "a.txt": " ".join(prose(9)).encode,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_files(read, name):
    data, rng = SAMPLES[name](), random.Random(name)
    mutations = [mutated, mutated_inside] if data.startswith(b"PK") else [mutated]
    assert sum(survives(read, mutate(data, rng), name) for mutate in mutations for _ in range(40)) > 0


@pytest.mark.corpus
def test_mutated_real_files(read, corpus):
    rng = random.Random(0)
    paths = [*sorted((corpus / "formats").iterdir()), *sorted((corpus / "pdfs" / "english").glob("*jose*"))]
    assert sum(survives(read, mutated(path.read_bytes(), rng), path.name) for path in paths for _ in range(5)) > 20
