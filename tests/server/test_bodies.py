"""Request bodies, against the real web process."""

import re
import socket
from pathlib import Path

import httpx2
import pytest

from sources.files import digest
from tests.server.helpers import write_paper
from tests.support.stack import wait_for

MB = 2**20
MULTIPART = "multipart/form-data; boundary=x"


@pytest.fixture(scope="module")
def member(stack):
    return stack.member()


def reply_to_headers(stack, length, *headers, path="/login"):
    """What the server says before it has been sent any of the body."""
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {length}", *headers, "", ""]
    with socket.create_connection(("127.0.0.1", stack.port), timeout=120) as client:
        client.sendall("\r\n".join(lines).encode())
        return client.recv(65536).decode()


def signed_in(member):
    return "Cookie: " + "; ".join(f"{name}={value}" for name, value in member.cookies.items())


def peak_memory(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024


@pytest.mark.parametrize(
    "credential", ["X-Nothing: 0", "Cookie: citedrag_session=expired00", "Authorization: Bearer no"]
)
def test_a_stranger_is_refused_on_the_headers_alone(stack, credential):
    reply = reply_to_headers(stack, 5 * MB, f"Content-Type: {MULTIPART}", "Expect: 100-continue", credential)
    assert reply.startswith("HTTP/1.1 413")
    assert "sign in" in reply


def test_a_member_is_invited_to_upload_up_to_the_limit(stack, member):
    headers = [f"Content-Type: {MULTIPART}", "Expect: 100-continue", signed_in(member)]
    assert reply_to_headers(stack, 5 * MB, *headers).startswith("HTTP/1.1 100 Continue")
    assert "at most 2048 MB" in reply_to_headers(stack, 2048 * MB + 1, *headers)


def test_only_an_upload_may_be_large_and_the_api_says_so_in_json(member):
    response = member.api().post(f"/workspaces/{member.slug}/runs", json={"question": "x" * 5 * MB})
    assert response.status_code == 413
    assert response.json()["error"]["code"] == "too_large"
    assert response.json()["request_id"] == response.headers["X-Request-ID"]


def test_a_body_of_unknown_length_is_refused_once_it_is_large(stack):
    response = httpx2.post(f"{stack.url}/login", content=(b"x" * MB for _ in range(20)), timeout=120)
    assert response.status_code == 413
    assert stack.healthy()


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_upload_arrives_whole_without_being_held_in_memory(stack, member, tmp_path, chunked):
    paper = write_paper(tmp_path / "large.pdf", title=f"A large paper, chunked {chunked}")
    with paper.open("ab") as file:
        file.truncate(150 * MB)
    web, client = stack.leader("web"), member.web()
    client.get(f"/w/{member.slug}/add/")
    before = peak_memory(web)
    with paper.open("rb") as file:
        request = client.build_request("POST", f"/w/{member.slug}/add/", files={"files": file})
        if chunked:
            del request.headers["Content-Length"]
            request.headers["Transfer-Encoding"] = "chunked"
        response = client.send(request)
    assert response.status_code < 400
    assert peak_memory(web) - before < 50 * MB
    stored = wait_for(lambda: list((stack.home / "files").rglob(digest(paper))), "the file to be stored")
    assert digest(stored[0]) == digest(paper)


def test_a_download_to_a_slow_client_is_not_held_in_memory(stack, member, tmp_path):
    paper = write_paper(tmp_path / "heavy.pdf", "Stones are heavy.", "On stones")
    with paper.open("ab") as file:
        file.write(b"\n" * 100 * MB)
    member.import_path(paper)
    ((document,),) = stack.sql("SELECT id FROM sources_document WHERE sha256 = %s", [digest(paper)])
    web, client = stack.leader("web"), member.web()
    before = peak_memory(web)
    with client.stream("GET", f"/w/{member.slug}/documents/{document}/original") as download:
        for _ in range(30):  # the server has time to run ahead while nothing is read
            client.get("/healthz")
        assert sum(map(len, download.iter_raw())) == paper.stat().st_size
    assert peak_memory(web) - before < 40 * MB
