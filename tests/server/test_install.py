"""The product as people install it. tests/scripts/check-install runs this."""

import re
import subprocess
import sys

import httpx2
import pytest

from tests.server.helpers import ANSWER, QUESTION, open_citation, settled, upload, write_paper
from tests.support import REPOSITORY
from tests.support.stack import wait_for
from tests.support.streams import ask

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


def uv(*arguments):
    subprocess.run(["uv", "-q", *arguments], check=True)


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path, new_stack):
    if request.param == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, REPOSITORY)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{REPOSITORY.as_uri()}"
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", package)
    stack = new_stack(command=[tmp_path / "venv/bin/citedrag"])
    stack.env.pop("PYTHONPATH", None)
    return stack.start()


def assets_of(client, path):
    page = client.get(path, follow_redirects=True)
    assert page.status_code == 200
    assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
    assert [asset for asset in assets if client.get(asset).status_code != 200] == []
    return assets


def test_from_the_printed_link_to_a_cited_answer(installed, tmp_path):
    assert "/venv/" in installed.python("import runs; result = runs.__file__")
    assert httpx2.get(installed.setup_url).status_code == 200
    member = installed.member(staff=True)
    browser, api = member.web(), member.api()

    upload(browser, member.slug, write_paper(tmp_path / "tardigrades.pdf"))
    wait_for(lambda: api.get(f"/workspaces/{member.slug}/search?q=tardigrades").json()["hits"], "the import")
    run = settled(api, ask(api, member.slug, QUESTION))
    assert run["citations"][0]["quote"] == ANSWER
    assert ANSWER in open_citation(browser, member.slug, run["run_id"])[0]

    assert "/static/css/theme.css" in assets_of(browser, member.url)
    assert "/static/admin/css/base.css" in assets_of(browser, "/admin/")

    # A message of ours, since Django brings Chinese for its own.
    refused = httpx2.get(f"{installed.url}/setup/wrong", headers={"Accept-Language": "zh-CN"})
    assert 'lang="zh-hans"' in refused.text
    assert "This set-up link" in httpx2.get(f"{installed.url}/setup/wrong").text
    assert "This set-up link" not in refused.text
