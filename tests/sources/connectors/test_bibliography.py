import io
import json
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from sources.connectors.bibliography import Bibliography, bundles
from sources.imports import jobs
from tests.support.pdfs import make_pdf

SWIFTS, MOLES = make_pdf("Swifts sleep during migration."), make_pdf("Moles dig tunnels.")


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def bibtex(**files):
    return "".join(f"@article{{{key}, title = {{On {key}}}, file = {{{file}}}}}\n" for key, file in files.items())


@pytest.fixture
def source(connect):
    return connect("bibliography")


def send(source, name, content):
    """Statuses and error codes by citation key."""
    outcomes = source.finish(jobs.start_file(source.source, source.user, SimpleUploadedFile(name, content)))
    return {key.split(":")[0]: [row["status"], *(e["code"] for e in row["errors"])] for key, row in outcomes.items()}


def found_files(path, scratch, folder=None):
    entries = Bibliography({}).read(path, path.name, scratch, folder)
    return {entry.citation_key: [file.locator["name"] for file in entry.attachments if file.path] for entry in entries}


def test_every_entry_of_every_real_export_becomes_a_paper(source, corpus):
    paths = [
        *corpus.glob("sources/exports/*/*"),
        *corpus.glob("sources/copyleft/**/*.bib"),
        *corpus.glob("sources/copyleft/**/*.ris"),
    ]
    assert len(paths) >= 19
    for path in paths:
        text = path.read_text(encoding="utf-8-sig")
        written = (
            json.loads(text) if path.suffix == ".json" else re.findall(r"(?mi)^\s*(?:@(?!comment)\w+\{|TY +-)", text)
        )
        source.run(entries=Bibliography({}).read(path, path.name, path.parent, path.parent))
        assert len({row["paper_id"] for row in source.outcomes.values() if row["paper_id"]}) == len(written), path
        assert {error["code"] for row in source.outcomes.values() for error in row["errors"]} <= {"attachment_missing"}
    assert source.hits("papis")


def test_a_zip_brings_its_files_and_a_later_plain_export_keeps_them(source):
    bib = bibtex(
        swifts="PDF:files/1/Full Text.pdf:application/pdf",
        moles=r":C\:\\Ada\\files\\2\\Full Text.pdf:PDF",
        lost="x.pdf",
    )
    members = {
        "Export/library.bib": bib + "@misc{bad, title = {Unclosed\n@misc{blank,}\n@misc{bare, doi = {10.1000/bare}}",
        "Export/files/1/Full Text.pdf": SWIFTS,
        "Export/files/2/Full Text.pdf": MOLES,
        "Export/stray.pdf": make_pdf("Terns fly farthest."),
        "__MACOSX/Export/._library.bib": b"\0\5\26\7",
    }
    assert send(source, "export.zip", zipped(members)) == {
        "swifts": ["created"],
        "moles": ["created"],
        "lost": ["failed", "attachment_missing"],
        "Export/library.bib #4": ["failed", "entry_unreadable"],
        "Export/library.bib #5": ["failed", "entry_empty"],
        "bare": ["created"],
        "stray.pdf": ["created"],
    }
    assert [source.hits(word)[0].title for word in ("migration", "tunnels")] == ["On swifts", "On moles"]

    assert send(source, "library.bib", b"@article{swifts, title = {On Swifts}, journal = {Ibis}}") == {
        "swifts": ["updated"]
    }
    assert source.hits("migration") and source.hits("farthest")


def test_papers_that_share_a_citation_key_stay_apart(source):
    send(source, "a.bib", b"@misc{smith, title = {Swifts}}\n@misc{smith, title = {Moles}}")
    send(source, "b.bib", b"@misc{smith, title = {Terns}}")
    assert sorted(source.workspace.papers.values_list("title", flat=True)) == ["Moles", "Swifts", "Terns"]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.zip", zipped({"a.bib": bibtex(a="")})[:-30], "damaged_zip"),
        ("a.zip", zipped({"a.pdf": SWIFTS}), "not_a_bibliography"),
        ("a.bib", b"", "not_a_bibliography"),
    ],
    ids=["cut short", "only PDFs", "empty"],
)
def test_a_file_that_cannot_be_read_fails_with_its_reason(source, name, content, code):
    assert send(source, name, content) == {name: ["failed", code]}


def test_limits_on_what_a_zip_unpacks_to(source, settings, monkeypatch):
    archive = zipped({"a.bib": bibtex(big="big.pdf", swifts="a.pdf"), "big.pdf": bytes(3 * 2**20), "a.pdf": SWIFTS})
    monkeypatch.setattr(bundles, "MAX_FILE_BYTES", 2**20)
    assert send(source, "a.zip", archive) == {"big": ["failed", "too_large"], "swifts": ["created"]}
    settings.MAX_UPLOAD_BYTES = 2**20
    assert send(source, "a.zip", archive) == {"a.zip": ["failed", "archive_too_large"]}


def test_no_path_reads_or_writes_outside_its_folder(tmp_path):
    (folder := tmp_path / "export").mkdir()
    (scratch := tmp_path / "scratch").mkdir()
    (secret := tmp_path / "secret.pdf").write_bytes(SWIFTS)
    (folder / "link.pdf").symlink_to(secret)
    (folder / "up").symlink_to(tmp_path)
    bib = bibtex(a="../secret.pdf", b=secret, c=secret.as_uri(), d="link.pdf", e="up/secret.pdf", f="~/secret.pdf")
    (folder / "a.bib").write_text(bib)
    (folder / "a.zip").write_bytes(zipped({"a.bib": bib, "../written.pdf": MOLES}))
    nothing = {key: [] for key in "abcdef"}

    assert found_files(folder / "a.bib", scratch, folder) == nothing
    assert found_files(folder / "a.zip", scratch) == nothing | {"": ["../written.pdf"]}
    assert not list(tmp_path.rglob("written.pdf"))


def test_files_are_found_by_the_end_of_their_path_unless_that_is_ambiguous(tmp_path):
    for name in ("Lib.Data/PDF/12/end.pdf", "pdfs/Sva\u0308rd.PDF", "pdfs/Full Text.pdf", "pdfs/keyed.pdf", "a b.pdf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    bib = bibtex(
        endnote="internal-pdf://12/end.pdf",
        moved="/Users/ada/Sv\u00e4rd.pdf",
        one="storage/A/Full Text.pdf",
        other="storage/B/Full Text.pdf",
        keyed="",
        uri="file:///home/ada/a%20b.pdf",
    )
    (tmp_path / "a.bib").write_text(bib)
    assert found_files(tmp_path / "a.bib", tmp_path, tmp_path) == {
        "endnote": ["Lib.Data/PDF/12/end.pdf"],
        "moved": ["pdfs/Sva\u0308rd.PDF"],
        "one": [],
        "other": [],
        "keyed": ["pdfs/keyed.pdf"],
        "uri": ["a b.pdf"],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_zip_names_in_an_unmarked_encoding(tmp_path, encoding):
    name = "雨燕在迁徙途中的睡眠研究.pdf"
    placeholder = "x" * len(name.encode(encoding))
    archive = zipped({"a.bib": bibtex(swifts=name), placeholder: SWIFTS})
    (tmp_path / "a.zip").write_bytes(archive.replace(placeholder.encode(), name.encode(encoding)))
    assert found_files(tmp_path / "a.zip", tmp_path) == {"swifts": [name]}
