"""What cannot work is told in one sentence, and harms nothing."""

import os
import socket

import pytest

from tests.server.helpers import one_sentence
from tests.support.stack import free_port


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_busy_port(new_stack):
    stack = new_stack()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in one_sentence(stack.cli("serve", "--port", port, check=False))
    assert not (stack.home / "postgres").exists()


def test_a_data_folder_that_cannot_be_made(new_stack, tmp_path):
    (tmp_path / "a file").touch()
    assert "set CITEDRAG_HOME" in one_sentence(new_stack("a file/home").cli("serve", check=False))


def test_a_failed_model_download(new_stack, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        stack = new_stack(env={"CITEDRAG_MODELS": tmp_path / "models", "HF_ENDPOINT": hub})
        result = stack.cli("serve", "--port", free_port(), check=False)
    assert result.returncode == 1
    assert "could not be downloaded" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    assert stack.processes() == []


def test_a_database_that_does_not_answer(new_stack):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        stack = new_stack(env={"DATABASE_URL": f"postgresql://lab:hunter2@127.0.0.1:{deaf.getsockname()[1]}/papers"})
        message = one_sentence(stack.cli("create_workspace", "lab", check=False))
    assert "check DATABASE_URL" in message
    assert "hunter2" not in message


def test_a_bad_setting(new_stack):
    result = new_stack(env={"CITEDRAG_PUBLIC_URL": "papers.example.org"}).cli("serve", check=False)
    assert "CITEDRAG_PUBLIC_URL must be like" in one_sentence(result)


def test_debug_pages_are_never_served_to_others(new_stack):
    stack = new_stack(env={"CITEDRAG_DEBUG": "1", "CITEDRAG_PUBLIC_URL": "https://papers.example.org"})
    assert "CITEDRAG_DEBUG" in one_sentence(stack.cli("serve", "--port", 0, check=False))


@pytest.mark.parametrize(
    ("marker", "content", "advice"),
    [("release", "99.0.0", "install 99.0.0 or later"), ("postgres/data/PG_VERSION", "17", "citedrag restore")],
)
def test_a_data_folder_of_another_version_is_left_untouched(new_stack, marker, content, advice):
    stack = new_stack()
    (stack.home / marker).parent.mkdir(parents=True)
    (stack.home / marker).write_text(content + "\n")
    (stack.home / "secret_key").write_text("k" * 60)
    before = snapshot(stack.home)
    assert advice in one_sentence(stack.cli("serve", "--port", 0, check=False))
    assert snapshot(stack.home) == before


def test_a_guessable_secret_key(new_stack):
    assert "at least 32" in one_sentence(new_stack(env={"CITEDRAG_SECRET_KEY": "secret"}).cli("serve", check=False))


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_keeps_out_of_a_service_users_data_folder(new_stack):
    stack = new_stack()
    (stack.home / "tmp").mkdir(parents=True)
    os.chown(stack.home / "tmp", 1234, 1234)
    assert "run citedrag as that user" in one_sentence(stack.cli("doctor", check=False))
    assert snapshot(stack.home) == {}
