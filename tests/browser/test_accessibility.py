"""axe-core on the main pages, light and dark."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.lab import QUESTION
from tests.support.pages import bee_pdf

MEMBER_PAGES = {
    "ask": "",
    "answer": "runs/{answer}",
    "citation": "runs/{answer}/citations/1",
    "plan": "runs/{plan}",
    "table": "runs/{table}/table",
    "conversations": "conversations",
    "approvals": "approvals",
    "search": "search?q=waggle",
    "library": "papers",
    "paper": "papers/{paper}",
    "reader": "documents/{document}",
    "add": "add/",
    "import": "imports/{job}/",
    "sources": "sources/",
    "connect": "sources/new/zotero_web/",
    "members": "members",
    "tokens": "tokens",
    "settings": "settings",
    "preferences": "/preferences",
    "password": "/preferences/password",
    "admin": "/admin/",
    "admin status": "/admin/status",
    "admin runs": "/admin/runs/run/",
    "admin run": "/admin/runs/run/{answer}/change/",
    "admin workspace": "/admin/workspaces/workspace/{workspace}/change/",
    "admin audit": "/admin/workspaces/auditentry/",
    "admin profile": "/admin/providers/profile/add/",
}
SIGNED_OUT_PAGES = {"sign in": "/login", "forgot": "/forgot-password", "invitation": "{invitation}", "missing": "/none"}


@pytest.fixture(scope="module")
def ids(running_lab, tmp_path_factory):
    lab, stack, pdf = running_lab, running_lab.stack, tmp_path_factory.mktemp("papers") / "bees.pdf"
    pdf.write_bytes(bee_pdf())
    lab.member.import_path(pdf)
    stack.sql("UPDATE workspaces_user SET is_staff = true WHERE NOT is_service")
    runs = {"answer": lab.ask(), "plan": lab.ask(mode="research"), "table": lab.ask(mode="table")}
    lab.await_status(runs["table"], "awaiting_approval")
    lab.api.post(f"/runs/{runs['table']}/resume", json={"action": "approve", "tasks": [{"question": QUESTION}]})
    for name, status in {"answer": "completed", "plan": "awaiting_approval", "table": "completed"}.items():
        lab.await_status(runs[name], status)
    [(document, paper, workspace)] = stack.sql(
        "SELECT id, paper_id, workspace_id FROM sources_document WHERE format = 'pdf'"
    )
    invited = lab.member.web().post(f"{lab.member.url}members/invite", data={"role": 1})
    return runs | {
        "document": document,
        "paper": paper,
        "workspace": workspace,
        "job": stack.sql("SELECT id FROM sources_importjob")[0][0],
        "invitation": re.search(r"/invitation/[\w-]+", invited.text)[0],
    }


def serious_findings(page):
    found = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.evaluate("document.getAnimations().forEach(each => each.cancel())")  # colours half-way would be judged
        # Preloading would copy style sheets into the page, which the content security policy forbids.
        for rule in Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]:
            if rule["impact"] in ("serious", "critical"):
                found |= {f"{scheme} {rule['id']}: {node['html'][:120]}" for node in rule["nodes"]}
    return sorted(found)


@pytest.mark.parametrize("name", MEMBER_PAGES | SIGNED_OUT_PAGES)
def test_nothing_serious(page, browser_errors, running_lab, ids, name):
    path = (MEMBER_PAGES | SIGNED_OUT_PAGES)[name].format(**ids)
    if name in MEMBER_PAGES:
        running_lab.member.sign_in(page)
    response = page.goto((running_lab.stack.url if path.startswith("/") else running_lab.member.url) + path)
    assert response.status == (404 if name == "missing" else 200)
    assert serious_findings(page) + browser_errors == []


def test_a_fault_would_be_found(page):
    page.set_content("<html lang='en'><title>A page</title><main><button></button></main>")
    assert [each.partition(":")[0] for each in serious_findings(page)] == ["dark button-name", "light button-name"]
