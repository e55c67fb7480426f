import pytest

from sources.imports import schedules
from tests.sources.imports.steps import about, found, upload
from tests.support.loopback import text_reply
from tests.support.pdfs import make_pdf
from tests.support.queue import drain

DOI, TITLE = "10.1000/swifts.2019", "The spring migration of common swifts"
PDF = {"a.pdf": make_pdf(f"https://doi.org/{DOI}\n{about('swifts').decode()}", title=TITLE)}


@pytest.fixture
def opted_in(workspace, models_dir):
    workspace.enrich_metadata = True
    workspace.save()
    return workspace


def test_nothing_is_asked_unless_the_workspace_chose_it(workspace, editor, crossref_org, models_dir):
    upload(workspace, editor, PDF)
    schedules.check_retractions()
    drain("imports")

    assert workspace.papers.get().doi == DOI and crossref_org.requests == []


def test_a_record_fills_in_a_bare_pdf_once(opted_in, editor, crossref_org):
    crossref_org.register(DOI, TITLE, **{"container-title": ["Ibis"]})

    assert upload(opted_in, editor, PDF) == {"a.pdf": "created"}
    assert upload(opted_in, editor, PDF) == {"a.pdf": "skipped"}
    paper = opted_in.papers.get()
    assert (paper.venue, paper.year, paper.authors) == ("Ibis", 2019, "Okafor, Ada")
    assert len(crossref_org.requests) == 1


def test_a_record_with_another_title_is_refused(opted_in, editor, crossref_org):
    crossref_org.register(DOI, "Soil bacteria of the Atacama", **{"container-title": ["Soil"]})
    crossref_org.retract(DOI)

    assert upload(opted_in, editor, PDF) == {"a.pdf": "created record_disagrees"}
    schedules.check_retractions()
    drain("imports")
    paper = opted_in.papers.get()
    assert (paper.title, paper.venue, paper.retracted) == (TITLE, "", False)


def test_a_service_that_is_down_costs_only_the_metadata(opted_in, editor, crossref_org):
    crossref_org.fail(text_reply(503), times=9)

    assert upload(opted_in, editor, PDF)["a.pdf"].startswith("created ")
    assert found(opted_in, "swifts")


def test_a_later_retraction_marks_the_paper_and_outlasts_a_refresh(opted_in, web, library, crossref_org):
    crossref_org.register(DOI, TITLE)
    key = library.add_item(TITLE, DOI=DOI)
    web.run(keys=[key])
    assert not web.paper(key).retracted

    crossref_org.retract(DOI)
    schedules.check_retractions()
    drain("imports")
    library.edit(key, abstractNote="Changed.")
    web.refresh()
    assert web.paper(key).retracted
