"""Other people's clients against a served instance."""

import asyncio
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.stack import Stack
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


@pytest.mark.slow
def test_schemathesis_finds_nothing(tmp_path):
    with Stack(tmp_path / "home") as stack:
        member = stack.member()
        member.import_path(write_trials(tmp_path / "papers"))
        (tmp_path / "schemathesis.toml").write_text(f'[parameters]\nslug = "{member.slug}"\n')
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/api/v1/openapi.json"]
        options = [f"--header=Authorization: Bearer {member.token}", "--seed=1", "--max-examples=25", "--no-color"]
        # A request can fit the schema and still be refused with a reason, such as a title of only spaces.
        options.append("--exclude-checks=positive_data_acceptance")
        result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-12000:]
