import json

import pytest

from sources.connectors import crossref, lookup
from sources.connectors.doi import Doi
from tests.support.loopback import Loopback, Reply, json_reply, text_reply
from tests.support.pdfs import make_pdf
from tests.support.registry_standins import CC_BY, pdf_reply

EMAIL = {"email": "lab@example.org"}


@pytest.fixture
def journal(settings):
    with Loopback() as server:
        settings.PRIVATE_FILE_HOSTS = [server.host]
        server.routes["/swifts.pdf"] = pdf_reply(make_pdf("Swifts sleep during migration."))
        server.routes["/moles.pdf"] = pdf_reply(make_pdf("Moles dig tunnels."))
        server.routes["/login.pdf"] = Reply(200, b"<html>Sign in</html>", {"Content-Type": "application/pdf"})
        yield server


def link(url):
    return [{"URL": url, "content-type": "application/pdf"}]


def test_open_copies_are_fetched_and_the_rest_wait_for_a_file(connect, crossref_org, unpaywall, arxiv_org, journal):
    crossref_org.register("10.1000/swifts", "Sleep in swifts")
    unpaywall.copies["10.1000/swifts"] = [None, f"{journal.url}/login.pdf", f"{journal.url}/swifts.pdf"]
    crossref_org.register("10.1000/moles", "Moles", license=[CC_BY], link=link(f"{journal.url}/moles.pdf"))
    crossref_org.register("10.1000/closed", "Behind a paywall", link=link(f"{journal.url}/closed.pdf"))
    crossref_org.register("10.1000/blocked", "Blocked", license=[CC_BY], link=link(f"{journal.url}/login.pdf"))
    crossref_org.register("10.1000/a,b#c", "Punctuated")
    arxiv_org.publish("2104.12255", "Terns", make_pdf("Terns fly farthest."))
    source = connect("doi", EMAIL)
    text = """Okafor A (2019) Sleep in swifts. https://doi.org/10.1000/SWIFTS.
    10.1000/moles 10.1000/closed 10.1000/blocked 10.1000/unknown https://doi.org/10.1000/a%2Cb%23c
    Okafor A (2021) Terns. arXiv:2104.12255
    A book with no DOI"""

    assert source.run(text=text) == {
        "10.1000/swifts": "created",
        "10.1000/moles": "created",
        "10.1000/closed": "created",
        "10.1000/blocked": "failed attachment_unavailable",
        "10.1000/unknown": "failed not_found",
        "10.1000/a,b#c": "created",
        "10.48550/arxiv.2104.12255": "created",
        "A book with no DOI": "failed not_an_identifier",
    }
    assert source.hits("migration") and source.hits("tunnels") and source.hits("farthest")
    assert (source.paper("10.1000/blocked").title, source.paper("10.1000/closed").year) == ("Blocked", 2019)
    assert "/closed.pdf" not in [request.path for request in journal.requests]
    assert not any("48550" in request.target for request in crossref_org.requests)
    assert {request.query["mailto"] for request in crossref_org.requests} == {EMAIL["email"]}


def test_a_link_into_the_private_network_is_refused(connect, crossref_org, unpaywall, journal):
    with Loopback() as intranet:
        journal.routes["/hop.pdf"] = Reply(302, headers={"Location": f"{intranet.url}/report.pdf"})
        crossref_org.register("10.1000/a", "A")
        unpaywall.copies["10.1000/a"] = [f"{intranet.url}/report.pdf", f"{journal.url}/hop.pdf"]
        assert connect("doi", EMAIL).run(text="10.1000/a") == {"10.1000/a": "failed address_refused"}
        assert intranet.requests == []


def test_refresh_finds_retractions_and_new_copies_and_never_drops_a_file(connect, crossref_org, unpaywall, journal):
    crossref_org.register("10.1000/swifts", "Sleep in swifts")
    crossref_org.register("10.1000/moles", "Moles")
    unpaywall.copies["10.1000/swifts"] = [f"{journal.url}/swifts.pdf"]
    source = connect("doi", EMAIL)
    source.run(text="10.1000/swifts 10.1000/moles")
    assert source.refresh() == {"10.1000/moles": "skipped"}

    crossref_org.retract("10.1000/swifts")
    unpaywall.copies = {"10.1000/moles": [f"{journal.url}/moles.pdf"]}
    assert source.refresh() == {"10.1000/swifts": "updated", "10.1000/moles": "updated"}
    assert source.paper("10.1000/swifts").retracted and not source.paper("10.1000/moles").retracted

    crossref_org.fail(text_reply(503), times=8)
    assert set(source.refresh().values()) == {"failed service_error"}
    assert source.hits("migration") and source.hits("tunnels")


def test_unpaywall_is_not_asked_without_an_address(crossref_org, unpaywall):
    crossref_org.register("10.1000/a", "A")
    assert [item.title for item in Doi({}).items(["10.1000/a"])] == ["A"]
    assert "Unpaywall is not in use" in Doi({}).check()
    assert unpaywall.requests == []


def test_records_still_come_in_while_unpaywall_refuses(crossref_org, unpaywall):
    for name in "abc":
        crossref_org.register(f"10.1000/{name}", name)
    unpaywall.fail(text_reply(429), times=99)
    items = list(Doi(EMAIL).items(list(crossref_org.works)))
    assert [(item.title, item.errors[0]["code"]) for item in items] == [(name, "rate_limited") for name in "abc"]
    assert len(unpaywall.requests) == 4


def test_other_registries_are_reached_through_doi_org(crossref_org, journal, settings):
    with Loopback() as resolver:
        settings.DOI_URL = resolver.url
        resolver.routes["/10.5281/zenodo.1"] = Reply(302, headers={"Location": f"{journal.url}/record"})
        journal.routes["/record"] = json_reply({"type": "dataset", "title": "Tracks", "author": [{"literal": "WWF"}]})
        item = lookup.by_doi("10.5281/zenodo.1")
        assert lookup.by_doi("10.5281/zenodo.2") is None
    assert (item.title, item.item_type, item.doi) == ("Tracks", "dataset", "10.5281/zenodo.1")
    assert "citationstyles" in journal.requests[0].headers["Accept"]


def test_recorded_works(crossref_org, corpus):
    def recorded(name):
        return json.loads((corpus / "sources/crossref" / f"{name}.json").read_text())["message"]

    names = ("retracted-work", "work-1", "work-2", "new-version-1", "multiple-titles-1")
    works = [*map(recorded, names), recorded("retraction-notice-list")["items"][0]]
    crossref_org.works = {work["DOI"]: work for work in works}
    retracted, dogs, _, _, german, _ = map(lookup.by_doi, crossref_org.works)

    assert list(lookup.retractions(list(crossref_org.works)).values()) == [True] + [False] * 5
    assert (retracted.retracted, retracted.year, retracted.venue) == (True, 1998, "The Lancet")
    assert retracted.creators[0] == {"family": "Wakefield", "given": "AJ"}
    assert dogs.abstract.startswith("Twenty\u2010two beagles") and "<jats" not in dogs.abstract
    assert german.title.startswith("Penisverletzung durch eine Moulinette: Folge")
    assert [url for work in works for url in crossref.open_pdf_links(work)] == [
        "https://www.nature.com/articles/srep16696.pdf"
    ]
