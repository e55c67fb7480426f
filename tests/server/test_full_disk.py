"""A real disk that fills up: a small tmpfs, mounted where only this test's processes see it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server.helpers import ANSWER, QUESTION, one_sentence, settled, upload, write_paper
from tests.support.stack import COMMAND, Stack, wait_for
from tests.support.streams import ask

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's namespaces")]


@pytest.fixture
def small_disk(tmp_path):
    """A stack on the small disk, and a path on that disk as seen from outside."""
    disk = tmp_path / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=300m tmpfs "$0" && echo mounted && exec cat'
    holding = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        inside = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        with Stack(disk, command=[*inside, *COMMAND]) as stack:
            yield stack, Path(f"/proc/{holder.pid}/root{disk}/ballast")


def fill(path):
    with pytest.raises(OSError, match="No space"), path.open("ab", buffering=0) as ballast:
        while True:
            ballast.write(b"." * 2**20)


def test_a_full_disk_fails_each_operation_clearly_and_corrupts_nothing(small_disk, tmp_path):
    stack, ballast = small_disk
    member = stack.member()
    member.import_path(write_paper(tmp_path / "first.pdf"))
    second = write_paper(tmp_path / "second.pdf", "Lichens grow slowly.", "On lichens")
    fill(ballast)

    for content in (second.read_bytes(), second.read_bytes() + b" " * 3 * 2**20, b" " * 8 * 2**20):
        response = member.web().post(f"/w/{member.slug}/add/", files={"files": ("second.pdf", content)})
        assert response.status_code == 507
        assert "disk is full" in response.text
    importing = stack.cli("import_path", "--workspace", member.slug, second, check=False)
    assert importing.returncode == 1
    assert "disk is full" in importing.stdout + importing.stderr
    assert "No space left" in one_sentence(stack.cli("backup", stack.home, check=False))
    assert "Free some space" in stack.cli("doctor", check=False).stdout

    ballast.unlink()
    wait_for(stack.healthy, "the server to recover")
    api = member.api()
    upload(member.web(), member.slug, second)
    wait_for(lambda: "Lichens" in api.get(f"/workspaces/{member.slug}/search?q=lichens").text, "the import")
    assert settled(api, ask(api, member.slug, QUESTION))["citations"][0]["quote"] == ANSWER
    assert json.loads(stack.cli("doctor", "--json", "--verify-files").stdout)["ok"]
    assert not list(ballast.parent.glob("*backup*"))
