import pytest

from citedrag.dispatch import execution
from citedrag.errors import Refusal
from sources import papers, upkeep
from sources.imports import jobs, results
from sources.models import Document, Paper
from sources.parsing import limits
from tests.sources.imports.steps import about, finish, found, sent, sha, upload
from tests.support.pdfs import make_pdf, scanned
from tests.support.queue import claim, drain

pytestmark = pytest.mark.usefixtures("models_dir")


def test_a_file_that_cannot_be_read_fails_alone_with_its_reason(workspace, editor, stored):
    contents = {
        "swifts.pdf": make_pdf(about("swifts").decode(), title="On the habits of swifts"),
        "locked.pdf": make_pdf("Secret text.", password="x"),
        "empty.txt": b"",
        "data.xyz": b"\x00\x01",
        "terns.txt": about("terns"),
    }
    job = jobs.start_upload(workspace, editor, sent(contents))
    finish(job)

    outcomes = {each["label"]: each for each in results.job_json(job)["items"]}
    assert [each["status"] for each in outcomes.values()] == ["created", "failed", "failed", "failed", "created"]
    (error,) = outcomes["locked.pdf"]["errors"]
    assert (error["code"], error["reason"]) == ("ingest_failed", "password")
    assert "password" in error["message"]
    assert outcomes["data.xyz"]["errors"][0]["reason"] == "unsupported_format"
    assert set(workspace.papers.values_list("title", "state")) == {
        ("On the habits of swifts", "searchable"),
        ("terns", "searchable"),
    }
    assert found(workspace, "swifts") and found(workspace, "terns")


def test_the_same_content_is_one_paper_and_the_same_name_is_not(workspace, editor):
    upload(workspace, editor, {"paper.txt": about("swifts")})

    assert upload(workspace, editor, {"copy.txt": about("swifts"), "paper.txt": about("terns")}) == {
        "copy.txt": "skipped",
        "paper.txt": "created",
    }
    assert workspace.papers.count() == workspace.documents.count() == 2


def test_a_file_sent_twice_in_one_drop_has_two_results(workspace, editor):
    outcomes = upload(workspace, editor, {"a.txt": about("swifts"), "b.txt": about("swifts")})

    assert outcomes == {"a.txt": "created", "b.txt": "skipped"}
    assert len(found(workspace, "swifts")) == 1


def test_a_file_past_the_limit_is_refused_and_not_stored(workspace, editor, stored, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", limits.MB)
    job = jobs.start_upload(workspace, editor, sent({"big.txt": b"a " * limits.MB}))

    assert stored() == set()
    assert finish(job) == {"big.txt": "failed ingest_failed"}
    assert "larger than 1 MB" in job.items.get().problems[0][1]


def test_later_batches_join_the_import_unless_it_was_cancelled(workspace, editor, stored):
    job = jobs.start_upload(workspace, editor, sent({"a.txt": about("swifts")}))
    finish(job)
    jobs.start_upload(workspace, editor, sent({"b.txt": about("terns")}), job=job)
    assert finish(job) == {"a.txt": "created", "b.txt": "created"}

    jobs.start_upload(workspace, editor, sent({"c.txt": about("geese")}), job=job)
    jobs.cancel(job)
    with pytest.raises(Refusal, match="cancelled"):
        jobs.start_upload(workspace, editor, sent({"d.txt": about("larks")}), job=job)
    assert sha(about("larks")) not in stored()


def test_an_attached_file_makes_its_paper_searchable_and_leaves_its_metadata(workspace, editor, web, library):
    key = library.add_item("Swifts of the north")
    web.run(keys=[key])
    paper = web.paper(key)
    assert paper.state == Paper.State.NO_FILE

    pdf = make_pdf(about("swifts").decode(), title="A quite different heading")
    assert finish(papers.attach(workspace, editor, paper, sent({"s.pdf": pdf}))) == {"s.pdf": "updated"}
    library.edit(key, abstractNote="New.")
    web.refresh()

    paper = workspace.papers.get()
    assert (paper.title, paper.state, paper.abstract) == ("Swifts of the north", "searchable", "New.")


def test_scans_wait_behind_other_files_and_what_has_text_answers_meanwhile(workspace, editor, monkeypatch):
    partly = scanned(make_pdf(about("swifts").decode(), about("herons").decode()), pages=[2])
    wholly = scanned(make_pdf(about("geese").decode()))
    job = jobs.start_upload(workspace, editor, sent({"a.pdf": partly, "b.pdf": wholly, "c.txt": about("terns")}))

    with monkeypatch.context() as busy:
        busy.setattr(jobs, "second_pass_has_room", lambda: False)
        execution.perform(claim("imports"))
    assert list(job.items.order_by("id").values_list("status", flat=True)) == ["pending", "pending", "created"]
    assert found(workspace, "swifts") and not found(workspace, "herons")

    drain("imports")
    assert finish(job) == {"a.pdf": "created", "b.pdf": "created", "c.txt": "created"}
    assert found(workspace, "herons") and found(workspace, "geese")
    assert len(found(workspace, "swifts")) == 1
    assert not Document.objects.filter(status="ready").exclude(ocr_pages=[]).exists()


def test_samples_are_labelled_and_import_once(workspace, connect):
    samples = connect("sample")

    assert set(samples.run(collection="").values()) == {"created"}
    assert set(samples.run(collection="").values()) == {"skipped"}
    assert [title.startswith("Sample: ") for title in workspace.papers.values_list("title", flat=True)] == [True] * 3
    assert samples.hits("canopy")


def test_a_removed_file_can_be_dropped_on_the_same_page_again(workspace, editor):
    finish(job := jobs.start_upload(workspace, editor, sent({"a.txt": about("swifts")})))
    papers.remove(workspace, editor, [workspace.papers.get().pk])

    assert finish(jobs.start_upload(workspace, editor, sent({"b.txt": about("swifts")}), job=job))["b.txt"] == "created"


def test_reindexing_a_scan_never_loses_its_pages(workspace, editor, monkeypatch):
    upload(workspace, editor, {"a.pdf": scanned(make_pdf(about("swifts").decode(), about("herons").decode()), [2])})
    with monkeypatch.context() as busy:
        busy.setattr(jobs, "second_pass_has_room", lambda: False)
        job = papers.reindex(workspace, editor, [workspace.papers.get().pk])
        drain("imports")
    assert found(workspace, "herons")

    upkeep.revive_jobs()
    assert list(finish(job).values()) == ["updated"] and found(workspace, "herons")
