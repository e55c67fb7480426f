"""Other people's clients against a served instance."""

import asyncio
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support import streams
from tests.support.stack import Stack, wait_for
from tests.support.trials import ADHERENCE, write_trials


def test_the_official_mcp_client_uses_every_tool(stack, tmp_path):
    member, stranger = stack.member(role="VIEWER"), stack.member()
    member.import_path(write_trials(tmp_path))

    async def call(who, *calls):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {who.token}"}, timeout=120) as http,
            Client(streamable_http_client(f"{stack.url}/mcp", http_client=http)) as client,
        ):
            return [(await client.list_tools()).tools, *[await client.call_tool(*each) for each in calls]]

    calls = [("list_papers", {"title": "quellin"}), ("search", {"query": "radar"}), ("ask", {"question": ADHERENCE})]
    tools, *results = asyncio.run(call(member, *calls))
    listed, found, answered = (each.structured_content for each in results)
    assert {each.name for each in tools if each.annotations.read_only_hint} == {
        "search",
        "ask",
        "list_papers",
        "read_passage",
    }
    assert (listed["count"], answered["outcome"]) == (1, "answered")
    assert answered["citations"][0]["quote"] in member.web().get(answered["citations"][0]["url"]).text

    reading = ("read_passage", {"passage_id": found["hits"][0]["passage_id"]})
    sentence = asyncio.run(call(member, reading))[1].structured_content["sentences"][0]
    assert "airborne radar" in sentence["text"]
    assert "<mark" in member.web().get(sentence["url"], follow_redirects=True).text
    assert asyncio.run(call(stranger, reading))[1].is_error
    assert httpx2.post(f"{stack.url}/mcp", json={}).status_code == 401


def test_the_openapi_page_needs_no_other_host(stack, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{stack.url}/api/v1/docs")
    page.get_by_text("/api/v1/workspaces/{slug}/search").wait_for()
    assert all(url.startswith(stack.url) for url in asked)


def known_ids(member):
    """Schemathesis's settings, naming what it could not make by itself: an import, a finished table, a paused plan."""

    def reaching(status, run_id):
        return wait_for(lambda: (run := api.get(f"/runs/{run_id}").json())["status"] == status and run, status)

    with member.api() as api:
        job = api.post(f"/workspaces/{member.slug}/uploads", files={"files": ("bad.pdf", b"%PDF-1.7")}).json()["id"]
        table, paused = (streams.ask(api, member.slug, ADHERENCE, mode="table") for _ in range(2))
        reaching("awaiting_approval", table)
        api.post(f"/runs/{table}/resume", json={"action": "approve"})
        paper = reaching("completed", table)["citations"][0]["paper_id"]
        spare = reaching("completed", streams.ask(api, member.slug, "What was mapped with radar?"))
    return f"""
        parameters = {{ slug = "{member.slug}", import_id = "{job}" }}
        [[operations]]
        include-path-regex = "/table"
        parameters = {{ run_id = "{table}", paper_id = "{paper}", column = 1 }}
        [[operations]]
        include-path-regex = "/resume"
        parameters = {{ run_id = "{paused}" }}
        [[operations]]
        include-method = "DELETE"  # or it would delete those above
        parameters = {{ session_id = "{spare["session_id"]}", paper_id = "{spare["citations"][0]["paper_id"]}" }}
    """


@pytest.mark.slow
def test_schemathesis_finds_nothing(tmp_path):
    with Stack(tmp_path / "home") as stack:
        member = stack.member()
        member.import_path(write_trials(tmp_path / "papers"))
        (tmp_path / "schemathesis.toml").write_text(known_ids(member))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/api/v1/openapi.json"]
        options = [f"--header=Authorization: Bearer {member.token}", "--seed=1", "--max-examples=25", "--no-color"]
        # A request can fit the schema and still be refused with a reason, such as a title of only spaces.
        options.append("--exclude-checks=positive_data_acceptance")
        result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0
