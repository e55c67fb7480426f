import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from citedrag.workspaces import tokens
from citedrag.workspaces.models import Role, Workspace
from sources.imports import origins
from tests.support.queue import drain
from tests.support.trials import ENROLLED, TRIALS

LAB = "/api/v1/workspaces/lab"
JSON = {"content_type": "application/json"}


def client_of(user, scope=Role.EDITOR):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(user.memberships.get(), 'test', scope)}"})


@pytest.fixture
def api(transactional_db, editor, models_dir):
    client = client_of(editor)
    files = [SimpleUploadedFile(f"{title}.md", text.encode()) for title, text in TRIALS.items()]
    client.upload = client.post(f"{LAB}/uploads", {"files": [*files, SimpleUploadedFile("bad.pdf", b"%PDF-1.7")]})
    drain("imports")
    return client


def test_uploads_can_be_listed_searched_edited_and_removed(api):
    job = api.get(f"{LAB}/imports/{api.upload.json()['id']}").json()
    assert [item["status"] for item in job["items"]] == ["created"] * 3 + ["failed"]
    listed = api.get(f"{LAB}/papers?limit=1&offset=1").json()
    assert (len(listed["items"]), len(listed["items"][0]["filenames"]), listed["count"]) == (1, 1, 3)
    hit = api.get(f"{LAB}/search", {"q": "airborne radar\0", "limit": 1}).json()["hits"][0]
    assert (hit["filename"], hit["page"]) == ("Retreat of Alpine glaciers.md", 1)

    for impossible in ("year_from=50000", "authors=--"):
        assert api.get(f"{LAB}/search?q=radar&{impossible}").json() == {"hits": []}

    paper = f"{LAB}/papers/{hit['paper_id']}"
    edited = api.patch(paper, {"year": 1999}, **JSON).json()
    assert (edited["year"], edited["title"]) == (1999, hit["title"])
    assert "PY  - 1999" in api.get(f"{LAB}/export?format=ris").text
    assert [api.delete(paper).status_code, api.get(paper).status_code] == [204, 404]
    assert hit["paper_id"] not in api.get(f"{LAB}/search?q=radar").text


def test_a_table_is_approved_corrected_extended_and_exported(api):
    run = api.post(f"{LAB}/runs", {"client_request_id": "1", "question": ENROLLED, "mode": "table"}, **JSON).json()
    url, session = f"/api/v1/runs/{run['run_id']}", f"/api/v1/sessions/{run['session_id']}"
    drain("answers")
    assert api.get(f"{url}/table").status_code == 409
    assert [api.post(f"{url}/resume", {"action": "approve"}, **JSON).status_code for _ in "12"] == [200, 409]
    drain("answers")
    row = api.get(f"{url}/table").json()["rows"][0]
    cell = api.put(f"{url}/table/{row['paper_id']}/1", {"value": "twelve"}, **JSON).json()
    assert (cell["value"], cell["correction"]["by"]) == ("twelve", "editor")
    assert "twelve" in api.get(f"{url}/export?format=csv").text
    more = [{"client_request_id": "2", "columns": [column]} for column in ("Where?", "Where?", "When?")]
    assert [api.post(f"{url}/table/extend", body, **JSON).status_code for body in more] == [201, 200, 409]

    assert api.patch(session, {"title": "Sizes", "shared": True}, **JSON).json()["title"] == "Sizes"
    assert len(api.get(session).json()["run_ids"]) == 2
    assert api.delete(session).status_code == 204
    assert api.get(f"{LAB}/sessions").json() == {"items": [], "count": 0}


def test_a_request_cannot_name_a_path_on_the_server(editor, workspace, tmp_path):
    source = origins.source_for(workspace, "files")
    origins.keep(source)
    reply = client_of(editor).post(f"{LAB}/sources/{source.pk}/import", {"keys": [str(tmp_path)]}, **JSON)
    assert reply.json()["error"]["code"] == "not_browsable"


def test_every_error_has_one_shape(editor, client):
    Workspace.objects.create(slug="other", name="Other")
    api, read_only = client_of(editor), client_of(editor, Role.VIEWER)
    replies = {
        "unauthorized": client.get(f"{LAB}/papers"),
        "forbidden": read_only.get(f"{LAB}/sources"),
        "not_found": api.get("/api/v1/workspaces/other/papers"),
        "invalid_request": api.get(f"{LAB}/papers?limit=0"),
        "bad_request": api.post(f"{LAB}/runs", "{", **JSON),
        "method_not_allowed": api.put(f"{LAB}/papers"),
    }
    for code, reply in [*replies.items(), ("not_found", api.get("/api/v1/nothing"))]:
        assert (reply.json()["error"]["code"], reply.json()["request_id"]) == (code, reply["X-Request-ID"])
