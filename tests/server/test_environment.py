import ipaddress
import socket
from types import SimpleNamespace

import pytest
from django.http.request import validate_host
from hypothesis import given
from hypothesis import strategies as st

from citedrag import environment
from citedrag.errors import Refusal
from citedrag.server.management.commands import serve
from citedrag.server.web import network
from citedrag.server.web.proxy import client_address


@pytest.mark.parametrize(
    ("typed", "origin", "host"),
    [
        (" HTTPS://Papers.Example.org/ ", "https://papers.example.org", "papers.example.org"),
        ("https://papers.example.org:443", "https://papers.example.org", "papers.example.org"),
        ("http://[2001:db8::1]:8443", "http://[2001:db8::1]:8443", "[2001:db8::1]"),
        ("https://bücher.example", "https://xn--bcher-kva.example", "xn--bcher-kva.example"),
    ],
)
def test_the_public_url_is_spelled_as_browsers_spell_it(monkeypatch, typed, origin, host):
    monkeypatch.setenv("CITEDRAG_PUBLIC_URL", typed)
    assert environment.public_url() == origin
    assert host in environment.allowed_hosts(origin)


@pytest.mark.parametrize("typed", ["example.org", "ftp://example.org", "https://example.org/lab", "https://a:port"])
def test_a_public_url_that_cannot_work_is_refused(monkeypatch, typed):
    monkeypatch.setenv("CITEDRAG_PUBLIC_URL", typed)
    with pytest.raises(Refusal, match="CITEDRAG_PUBLIC_URL"):
        environment.public_url()


@pytest.mark.parametrize("url", ["mysql://u:hunter2@db/x", "postgresql://u:hunter2@db", "postgres://u:hunter2#@db:x/y"])
def test_a_bad_database_url_is_refused_without_showing_its_password(monkeypatch, url):
    monkeypatch.setenv("DATABASE_URL", url)
    with pytest.raises(Refusal, match="DATABASE_URL") as refused:
        environment.database()
    assert "hunter2" not in refused.value.message


def test_a_database_url_keeps_its_options(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://lab:p%40ss@db.example:6432/papers?sslmode=verify-full")
    found = environment.database()
    assert (found["PASSWORD"], found["PORT"], found["OPTIONS"]) == ("p@ss", 6432, {"sslmode": "verify-full"})


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("10.0.0.1", "192.0.2.9", "192.0.2.9"),
        ("10.0.0.1", "198.51.100.1, 192.0.2.9, 10.0.0.2", "192.0.2.9"),
        ("::ffff:10.0.0.1", "192.0.2.9", "192.0.2.9"),
        ("10.0.0.1", "", "10.0.0.1"),
    ],
)
def test_the_client_is_the_first_address_that_is_not_a_trusted_proxy(settings, peer, forwarded, client):
    settings.TRUSTED_PROXIES = [ipaddress.ip_network("10.0.0.0/8")]
    assert client_address(peer, forwarded) == client


def test_nothing_that_a_client_claims_changes_its_address(settings):
    settings.TRUSTED_PROXIES = [ipaddress.ip_network("10.0.0.0/8")]

    @given(st.text() | st.ip_addresses().map(str))
    def check(claim):
        assert client_address("192.0.2.9", claim) == "192.0.2.9"
        assert client_address("10.0.0.1", f"{claim}, 192.0.2.9") == "192.0.2.9"

    check()


def test_a_network_address_admits_this_machines_names_and_no_others():
    listener = SimpleNamespace(getsockname=lambda: ("0.0.0.0", 8000))
    names = network.own_names(listener, "0.0.0.0")
    assert not network.is_loopback(listener)
    assert validate_host(socket.gethostname().lower(), names)
    assert not validate_host("other.example", names)


@pytest.mark.parametrize(
    ("public", "warning"), [("", "unencrypted"), ("https://papers.example.org", "Let only your proxy reach it")]
)
def test_serving_on_a_network_address_says_what_is_unprotected(settings, monkeypatch, caplog, public, warning):
    settings.PUBLIC_URL = public
    monkeypatch.setenv("CITEDRAG_ALLOWED_HOSTS", "")
    serve.Command()._open_to_network(SimpleNamespace(getsockname=lambda: ("192.0.2.7", 8000)), "192.0.2.7")
    assert warning in caplog.text
    assert "192.0.2.7" in environment.allowed_hosts(public)
