"""Two web nodes and two worker nodes behind nginx, sharing only PostgreSQL and an S3 store.

tests/scripts/several-hosts installs the parts and runs this.
"""

import json
import os
import shutil
import ssl
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from tests.server import parts
from tests.server.helpers import ANSWER, QUESTION, open_citation, settled, upload, write_paper
from tests.support.chat_standin import ChatStandIn, Reply
from tests.support.stack import Stack, free_port, wait_for
from tests.support.streams import ask, check_protocol, follow, text_of, until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(shutil.which, ("weed", "nginx", "initdb"))), reason="run it through tests/scripts/several-hosts"
    ),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    new_folder = tmp_path_factory.mktemp
    with ExitStack() as held:
        binaries = Path(shutil.which("initdb")).parent
        postgres = held.enter_context(parts.external_postgres(new_folder("postgres"), binaries, tls=True))
        chat = held.enter_context(ChatStandIn())
        port = free_port()
        url = f"https://localhost:{port}"
        env = held.enter_context(parts.seaweedfs(new_folder("s3"))) | chat.env
        env |= {"DATABASE_URL": postgres.new_database(), "CITEDRAG_SECRET_KEY": os.urandom(32).hex()}
        env |= {"CITEDRAG_PUBLIC_URL": url, "CITEDRAG_LOG_FORMAT": "json"}
        webs = [Stack(new_folder("web") / "home", env, ["web"]) for _ in range(2)]
        workers = [Stack(new_folder("worker") / "home", env, ["answers", "imports"]) for _ in range(2)]
        for node in webs + workers:  # all at once, on an empty database
            held.callback(node.launch().stop)
        for node in webs + workers:
            node.await_ready()
        certificate = held.enter_context(parts.nginx(new_folder("nginx"), port, [web.port for web in webs]))
        trust = ssl.create_default_context(cafile=certificate)

        member = webs[0].member()
        browser = held.enter_context(httpx2.Client(base_url=url, verify=trust, headers={"Origin": url}, timeout=120))
        browser.get("/login")
        form = {"username": member.username, "password": member.password}
        signing_in = browser.post("/login", data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
        api = replace(member, stack=SimpleNamespace(url=url)).api(verify=trust)

        on_first = member.web()
        on_first.headers["Origin"] = url
        upload(on_first, member.slug, write_paper(new_folder("papers") / "tardigrades.pdf"))
        wait_for(lambda: api.get(f"/workspaces/{member.slug}/search?q=tardigrades").json()["hits"], "the import")
        yield SimpleNamespace(**locals())


def held_run(site):
    site.chat.reset()
    site.chat.script("answer", Reply(hold_after=3))
    run_id = ask(site.api, site.member.slug, QUESTION)
    site.chat.wait_for("answer").held.wait(120)
    return run_id


def test_the_public_url_alone_gets_https_right(site):
    assert site.signing_in.status_code == 302
    cookies = site.signing_in.headers.get_list("Set-Cookie")
    assert cookies and all("Secure" in cookie for cookie in cookies)
    assert "max-age" in site.signing_in.headers["Strict-Transport-Security"]
    assert site.webs[1].setup_url.startswith(site.url)
    assert site.browser.get("/healthz").status_code == 200
    assert site.browser.post("/logout", headers={"Origin": "https://other.example"}).status_code == 403


def test_a_paper_uploaded_on_one_node_is_cited_on_the_other(site):
    on_second = replace(site.member, stack=site.webs[1])
    run = settled(on_second.api(), ask(on_second.api(), on_second.slug, QUESTION))
    (number,) = [citation["number"] for citation in run["citations"] if citation["quote"] == ANSWER]
    assert ANSWER in open_citation(on_second.web(), on_second.slug, run["run_id"], number)[0]
    assert not any((node.home / "files").exists() for node in site.webs + site.workers)


def test_large_bodies_through_the_proxy(site, tmp_path):
    paper = write_paper(tmp_path / "large.pdf", "Lichens grow slowly.", "On lichens")
    paper.write_bytes(paper.read_bytes() + b"\n" * 20 * 2**20)
    with paper.open("rb") as file:
        assert httpx2.post(f"{site.url}/login", files={"files": file}, verify=site.trust).status_code == 413
    upload(site.browser, site.member.slug, paper)
    papers = f"/workspaces/{site.member.slug}/papers"
    wait_for(lambda: site.api.get(papers).json()["count"] == 2, "the large paper")


def test_a_stream_flows_through_the_proxy_and_moves_to_the_other_node(site):
    run_id = held_run(site)
    with closing(follow(site.api, run_id)) as through_proxy:
        until(through_proxy, "answer_delta")  # while the model is still held, so nginx did not buffer it
    with closing(follow(site.member.api(), run_id)) as on_first:
        events = until(on_first, "answer_delta")
        site.webs[0].kill()
    site.chat.release()
    events += follow(site.api, run_id, events[-1]["seq"])
    assert check_protocol(events) == "completed"
    assert text_of(events) == settled(site.api, run_id)["answer"]
    site.webs[0].start()


def test_a_worker_node_killed_in_mid_run_loses_nothing(site):
    run_id = held_run(site)
    holder = "SELECT cluster_pid FROM dispatch_worker w JOIN dispatch_task t ON t.worker = w.name WHERE subject_id = %s"
    ((cluster,),) = wait_for(lambda: site.webs[0].sql(holder, [run_id]))
    (victim,) = [node for node in site.workers if node.leader("answers").pid == cluster]
    victim.kill()
    run = settled(site.api, run_id)
    assert run["committed"]
    assert ANSWER in [citation["quote"] for citation in run["citations"]]
    assert site.webs[0].sql("SELECT count(*) FROM runs_message WHERE run_id = %s", [run_id]) == [(1,)]
    assert site.browser.get("/healthz").status_code == 200
    victim.start()


def test_json_logs_follow_a_request_across_nodes(site):
    body = {"client_request_id": "logged", "question": QUESTION}
    response = site.api.post(f"/workspaces/{site.member.slug}/runs", json=body)
    run_id = settled(site.api, response.json()["run_id"])["run_id"]
    for nodes in (site.webs, site.workers):
        lines = [json.loads(line) for node in nodes for line in node.log.splitlines() if line.startswith("{")]
        ours = [line for line in lines if line.get("request_id") == response.headers["X-Request-ID"]]
        assert any(line.get("run_id") == run_id and line.get("task_id") for line in ours)


def test_the_site_is_sound_and_moves_to_one_machine(site, new_stack, tmp_path):
    site.workers[0].cli("doctor", "--verify-files")
    site.workers[0].cli("backup", tmp_path / "site.zip")
    laptop = new_stack()
    laptop.cli("restore", tmp_path / "site.zip")
    laptop.cli("doctor", "--verify-files")
    assert ANSWER in laptop.cli("ask", "--workspace", site.member.slug, QUESTION).stdout

    elsewhere = {"DATABASE_URL": site.postgres.new_database(), "CITEDRAG_S3_PREFIX": "second"}
    second_site = new_stack("second", env=site.env | elsewhere)
    second_site.cli("restore", tmp_path / "site.zip")
    second_site.cli("doctor", "--verify-files")
