import pytest

from sources.connectors import arxiv, lookup
from sources.connectors.protocol import SourceError
from tests.support.loopback import Reply, text_reply
from tests.support.pdfs import make_pdf

FIRST, SECOND = make_pdf("Swifts sleep during migration."), make_pdf("Swifts stay aloft for ten months.")


def test_a_pasted_list_gives_an_outcome_for_each_line(connect, arxiv_org):
    arxiv_org.publish("2104.12255", "Sleep in swifts", FIRST)
    arxiv_org.publish("astro-ph/0601001", "Hot Jupiters", SECOND)
    arxiv_org.publish("2104.00002", "Withdrawn", None)
    source = connect("arxiv")
    text = "https://arxiv.org/abs/2104.12255, arXiv:astro-ph/0601001v1\n2104.00001\nnope/0601001\nhello\n2104.00002"

    assert source.run(text=text) == {
        "2104.12255": "created",
        "astro-ph/0601001v1": "created",
        "2104.00001": "failed not_found",
        "nope/0601001": "failed not_found",
        "hello": "failed not_an_identifier",
        "2104.00002": "failed attachment_unavailable",
    }
    assert "withdrawn" in source.message("2104.00002")
    assert source.hits("migration")[0].title == "Sleep in swifts"


def test_refresh_follows_new_versions_unless_pinned_and_survives_a_withdrawal(connect, arxiv_org):
    arxiv_org.publish("2104.12255", "Sleep in swifts", FIRST)
    arxiv_org.publish("2104.00001", "Moles", make_pdf("Moles dig tunnels."))
    source = connect("arxiv")
    source.run(text="2104.12255 2104.00001v1")
    arxiv_org.publish("2104.12255", "Sleep in swifts", SECOND)
    arxiv_org.publish("2104.00001", "Moles", make_pdf("Moles eat worms."))

    assert source.refresh() == {"2104.12255": "updated", "2104.00001v1": "skipped"}
    assert source.hits("months") and source.hits("tunnels") and not source.hits("migration")

    arxiv_org.publish("2104.12255", "Sleep in swifts", None)
    assert source.refresh()["2104.12255"] == "failed attachment_unavailable"
    arxiv_org.fail(text_reply(503), times=4)
    assert set(source.refresh().values()) == {"failed service_error"}
    assert source.hits("months")


def test_many_ids_take_few_requests_at_the_pace_asked_for(arxiv_org, monkeypatch):
    monkeypatch.setattr(arxiv, "SECONDS_BETWEEN_REQUESTS", 0.2)
    ids = [f"2104.{number:05}" for number in range(150)]
    for arxiv_id in ids:
        arxiv_org.publish(arxiv_id, f"Paper {arxiv_id}", None)
    assert [item.title for item in arxiv.Arxiv({}).items(ids)] == [f"Paper {arxiv_id}" for arxiv_id in ids]
    first, second = arxiv_org.requests
    assert second.arrived - first.arrived >= 0.19


def test_recorded_replies(arxiv_org, corpus):
    def replay(name, status=200):
        arxiv_org.fail(Reply(status, (corpus / "sources/arxiv" / f"id_{name}_s0_m100.xml").read_bytes()))

    replay("astro-ph_0601001")
    item = lookup.by_arxiv("astro-ph/0601001")
    assert item.title.startswith("Frequency of Hot Jupiters")
    assert (item.year, item.version, item.venue) == (2006, "astro-ph/0601001v1", "ActaAstron.56:1-50,2006")
    assert item.creators[2] == {"family": "Gaudi", "given": "B. Scott"}
    replay("0808.05394_1707.08567")
    missing, found = arxiv.Arxiv({}).items(["0808.05394", "1707.08567"])
    assert (missing.error.code, found.arxiv_id) == ("not_found", "1707.08567")
    for status in (400, 200):
        replay("abc", status)
        assert lookup.by_arxiv("abc") is None


def test_a_login_page_is_not_taken_for_an_empty_answer(arxiv_org):
    arxiv_org.fail(Reply(200, b"<html><body>Sign in to the network</body></html>"))
    with pytest.raises(SourceError, match="could not be read"):
        lookup.by_arxiv("2104.12255")
