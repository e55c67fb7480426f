import csv
import io
import json
import re
import shutil
import subprocess

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.exports import downloads, pandoc, references
from runs.exports.bibliography import Bibliography
from runs.exports.outline import Block, Text
from runs.research import tables
from sources.models import Paper
from tests.support.trials import ADHERENCE, ENROLLED, approve, plan

needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
HOSTILE = "See ![x](http://127.0.0.1:9/x.png), <script>x</script>, \\input{/etc/hostname} and @nobody"


def run_pandoc(text, *options):
    return subprocess.run(
        ["pandoc", "--fail-if-warnings", *options], input=text, capture_output=True, text=True, check=True
    ).stdout


@pytest.fixture
def report(trials, chat, workspace, viewer):
    creators = [{"family": "Núñez", "given": "Ana"}, {"family": "R&D and Care Group", "given": ""}]
    Paper.objects.filter(pk=trials["Zorbamab"].pk).update(
        citation_key="lab:zorba--21", creators=creators, retracted=True
    )
    Paper.objects.filter(pk=trials["Quellin"].pk).update(title="Quellin: 50% {of} @home_care", creators=creators[:1])

    def answer(request):
        first, second = (next(n for n, text in request.evidence.items() if size in text) for size in ("318", "96"))
        wrong = f"1. They enrolled **97** patients [{second}][{first}]."
        return f"They enrolled 318 patients [{first}].\n\n{wrong}\n\n{HOSTILE}."

    chat.always("answer", answer)
    return approve(plan(workspace, viewer, "Sizes: *all* of them?", "research"), ENROLLED)


@needs_pandoc
def test_pandoc_builds_a_report_with_every_key_resolved(report, tmp_path):
    markdown = downloads.of_run(report, "md").text
    built = run_pandoc(markdown, "--citeproc", "--standalone", "--to=html", "--wrap=none")
    assert 'id="ref-lab:zorba--21"' in built
    assert 'id="ref-nunez2020quellin"' in built
    assert "Doubtful: The cited text does not give the number 97" in built
    assert "Uncited: It cites no source." in built
    assert "retracted" in built
    assert "<img" not in built
    assert "<script>x" not in built
    assert "\\input{/etc/hostname} and @nobody" in built

    body = markdown.split("\n---\n", 1)[1]
    for file_format, name in {"bib": "r.bib", "csl": "r.json"}.items():
        (tmp_path / name).write_bytes(downloads.of_run(report, file_format).content)
        built = run_pandoc(body, "--citeproc", f"--bibliography={tmp_path / name}", "--to=plain", "--wrap=none")
        assert re.search("50% .?of.? @home_care", built, re.I)
        assert "R&D and Care Group" in built


@needs_pandoc
def test_any_text_reaches_pandocs_output_unchanged():
    texts = [
        "1. a",
        "# b",
        "- c",
        "(a) d",
        "% e",
        ": f",
        "g [@h] $i$ ~j~ ^k^",
        "`l` \\m &amp; <n> {o} a--b",
        "---",
        "+ p",
    ]
    markdown = pandoc.write("t", [Block("paragraph", [Text(each)]) for each in texts], Bibliography([]))
    assert run_pandoc(markdown, "--to=plain", "--wrap=none").strip().split("\n\n") == texts


def test_word_and_json_carry_marks_and_the_record(report):
    text = "\n".join(
        each.text for each in docx.Document(io.BytesIO(downloads.of_session(report.session, "docx").content)).paragraphs
    )
    assert "318 patients (Núñez & R&D and Care Group 2020, sec. Methods, retracted)" in text
    assert "[Doubtful: " in text
    record = json.loads(downloads.of_run(report, "json").content)["runs"][0]
    assert (record["model"], record["decided_by"]) == ("stand-in", "viewer")
    assert record["decision"]["tasks"] == [{"question": ENROLLED}]
    assert {each["file_sha256"] for each in record["citations"]} == {
        each.document.sha256 for each in report.citations.all()
    }


def test_a_formula_stays_text_in_spreadsheets(trials, workspace, viewer):
    run = approve(plan(workspace, viewer, ENROLLED, "table"), ENROLLED, f"={ADHERENCE}")
    tables.correct(run, viewer, trials["Quellin"].pk, 1, "=1+1\x07")
    tables.correct(run, viewer, trials["Zorbamab"].pk, 1, "-3.5")
    rows = list(csv.reader(io.StringIO(downloads.of_run(run, "csv").content.decode("utf-8-sig"))))
    assert [rows[0][6], rows[1][3], rows[3][3]] == [f"'={ADHERENCE}", "'=1+1\x07", "-3.5"]
    assert rows[1][5].startswith("Corrected by viewer")
    sheet = openpyxl.load_workbook(io.BytesIO(downloads.of_run(run, "xlsx").content)).active
    assert (sheet["D2"].value, sheet["D2"].data_type) == ("=1+1", "s")
    assert docx.Document(io.BytesIO(downloads.of_run(run, "docx").content)).tables[0].cell(1, 1).text.startswith("=1+1")
    assert "| *not found in this paper* |" in downloads.of_run(run, "md").text


def test_ris_keeps_each_field_on_its_line():
    paper = Paper(
        title="A\nER  - \nB", item_type="journalArticle", year=2001, creators=[{"family": "Li", "given": "Na"}]
    )
    lines = references.to_ris(references.csl_items([paper])).splitlines()
    assert lines == ["TY  - JOUR", "ID  - li2001", "TI  - A ER - B", "AU  - Li, Na", "PY  - 2001", "ER  - "]


@given(st.lists(st.sampled_from(["", "k", "K", "k-2", "a b", "paper"])))
def test_keys_are_distinct(keys):
    items = references.csl_items(Paper(title="?", citation_key=key) for key in keys)
    assert len({item["id"].casefold() for item in items}) == len(keys)
