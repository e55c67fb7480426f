import gzip
import itertools
import socket
import threading
from contextlib import closing
from email.utils import formatdate
from ipaddress import IPv4Address

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.connectors import service as module
from sources.connectors.addresses import is_public, permitted_addresses
from sources.connectors.pacing import requested_pause
from sources.connectors.protocol import SourceError
from sources.connectors.service import Service
from tests.support.loopback import Loopback, Reply, json_reply, text_reply

MB = 2**20


@pytest.fixture
def server():
    with Loopback() as server:
        server.routes["/ok"] = json_reply("fine")
        yield server


@pytest.fixture
def elsewhere():
    with Loopback() as server:
        server.routes["/file"] = Reply(200, b"content")
        yield server


@pytest.fixture
def service(server):
    with closing(Service("Example", server.url, threading.Event())) as service:
        yield service


def code_of(call, *arguments):
    with pytest.raises(SourceError) as raised:
        call(*arguments)
    return raised.value.code


def redirect(location):
    return Reply(302, headers={"Location": location})


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 192.0.0.8 224.0.0.1 255.255.255.255
    :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:7f00:1::""".split(),  # noqa: SIM905
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:4700::1", "64:ff9b::5db8:d70e"])
def test_addresses_that_are_public(address):
    assert is_public(address)


@given(st.ip_addresses(v=4) | st.ip_addresses(network="10.0.0.0/8"))
def test_wrapping_an_address_never_changes_the_verdict(address: IPv4Address):
    assert is_public(f"::ffff:{address}") == is_public(f"64:ff9b::{address}") == is_public(str(address))


def test_a_name_is_refused_if_any_of_its_addresses_is_private(monkeypatch):
    answers = [(0, 0, 0, "", ("93.184.215.14", 0))]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)
    assert permitted_addresses(httpx2.URL("https://journal.test/a.pdf")) == ["93.184.215.14"]
    answers.append((0, 0, 0, "", ("10.0.0.7", 0)))
    assert code_of(permitted_addresses, httpx2.URL("https://journal.test/a.pdf")) == "address_refused"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_a_private_link_is_not_followed_directly_or_by_redirect(service, server, elsewhere, tmp_path, host):
    link = f"{elsewhere.url}/file".replace("127.0.0.1", host)
    server.routes["/hop"] = redirect(link)
    assert code_of(service.download, link, tmp_path / "f", MB) == "address_refused"
    assert code_of(service.download, "/hop", tmp_path / "f", MB) == "address_refused"
    assert elsewhere.requests == []


def test_a_redirect_to_a_file_is_not_followed(service, server, tmp_path):
    (tmp_path / "secret").write_text("secret")
    server.routes["/hop"] = redirect((tmp_path / "secret").as_uri())
    assert code_of(service.download, "/hop", tmp_path / "f", MB) == "address_refused"
    assert not (tmp_path / "f").exists()


def test_a_listed_host_is_reached_by_name_but_gets_no_key_and_cannot_pass_its_trust_on(
    service, server, elsewhere, settings, tmp_path
):
    host = elsewhere.host.replace("127.0.0.1", "localhost")
    settings.PRIVATE_FILE_HOSTS = [host]
    server.routes["/hop"] = redirect(f"http://{host}/file")
    service.download("/hop", tmp_path / "f", MB, {"Authorization": "Bearer key"})
    assert (tmp_path / "f").read_bytes() == b"content"
    assert server.requests[0].headers["Authorization"] == "Bearer key"
    assert (elsewhere.requests[0].headers["Authorization"], elsewhere.requests[0].headers["Host"]) == (None, host)
    with Loopback() as third:
        elsewhere.routes["/file"] = redirect(f"{third.url}/file")
        assert code_of(service.download, "/hop", tmp_path / "f", MB) == "address_refused"
        assert third.requests == []


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(200, b"x" * (MB + 1)), "too_large"),
        (Reply(200, itertools.repeat(b"x" * 65536)), "too_large"),
        (Reply(200, gzip.compress(bytes(20 * MB)), {"Content-Encoding": "gzip"}), "too_large"),
        (Reply(200, b"half", {"Content-Length": 8}), "source_unreachable"),
        (redirect("/file"), "bad_reply"),
        (text_reply(500), "service_error"),
        (text_reply(429), "rate_limited"),
    ],
)
def test_downloads_that_must_fail(service, server, tmp_path, reply, code):
    server.routes["/file"] = reply
    (file := tmp_path / "f").touch()
    assert code_of(service.download, "/file", file, MB) == code
    assert file.stat().st_size <= MB


def test_a_download_has_a_deadline_however_steadily_it_flows(service, server, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "DOWNLOAD_SECONDS", 0.05)
    server.routes["/file"] = Reply(200, itertools.repeat(b"x"))
    assert code_of(service.download, "/file", tmp_path / "f", 1000 * MB) == "source_unreachable"


def test_passing_trouble_is_tried_again(service, server):
    server.fail(text_reply(503))
    server.fail(text_reply(429))
    assert service.json("/ok") == "fine"
    assert len(server.requests) == 3


@pytest.mark.parametrize("reply", [text_reply(429, headers={"Retry-After": "0.3"}), json_reply(1, {"Backoff": "0.3"})])
def test_the_next_request_waits_as_asked(service, server, reply):
    server.fail(reply)
    service.json("/ok")
    service.json("/ok")
    assert server.requests[1].arrived - server.requests[0].arrived >= 0.29


def test_a_long_back_off_is_reported_and_binds_other_connections(service, server):
    server.fail(json_reply(1, {"Backoff": "1800"}))
    assert service.json("/ok") == 1
    with (
        closing(Service("Example", server.url, threading.Event())) as other,
        pytest.raises(SourceError, match="30 min"),
    ):
        other.json("/ok")
    assert len(server.requests) == 1


def test_stopping_ends_a_wait(server):
    (stop := threading.Event()).set()
    server.fail(text_reply(429, headers={"Retry-After": "100"}))
    with closing(Service("Example", server.url, stop)) as service:
        assert code_of(service.json, "/ok") == "rate_limited"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"x-rate-limit-limit": "5", "x-rate-limit-interval": "1s"}, 0.2),
        ({"Backoff": "3", "Retry-After": "7"}, 7),
        ({"Retry-After": formatdate(2**33, usegmt=True)}, 86400),
        ({"Retry-After": "nan", "x-rate-limit-limit": "0", "x-rate-limit-interval": "1s"}, 0),
    ],
)
def test_requested_pause(headers, seconds):
    assert requested_pause(httpx2.Headers(headers)) == seconds


def test_a_service_with_no_address_is_off():
    assert code_of(Service, "Example", "", threading.Event()) == "service_off"
