import io
import zipfile

import pytest
from django.urls import reverse

from citedrag.workspaces.models import AuditEntry, Membership, Role
from sources.imports import origins, urls
from sources.models import ImportJob, Source
from tests.sources.imports.steps import about, finish, found, sent, upload
from tests.support.zotero_standin import ZoteroStandin

KEY = ZoteroStandin.key
OPTIONS = {"refresh_minutes": 0}


def url(name, *args):
    return reverse(f"imports:{name}", args=["lab", *args])


@pytest.fixture
def client(client, editor, models_dir):
    client.force_login(editor)
    return client


@pytest.mark.parametrize("pattern", urls.urlpatterns, ids=lambda pattern: pattern.name)
def test_only_editors_get_in(client, viewer, outsider, pattern):
    samples = {"job_id": "0" * 8 + "-0000" * 3 + "-" + "0" * 12, "handle": "sample", "kind": "zotero_web"}
    address = url(pattern.name, *(samples[name] for name in pattern.pattern.converters))
    for user, status in ((viewer, 403), (outsider, 404)):
        client.force_login(user)
        assert {client.get(address).status_code, client.post(address).status_code} == {status}


def test_another_workspaces_sources_and_imports_do_not_exist(client, workspace, editor, root):
    other = type(workspace).objects.create(slug="other", name="Other")
    source = Source.objects.create(workspace=other, kind="folder", settings={"path": str(root)})
    upload(other, editor, {"a.txt": about("swifts")})

    assert client.get(url("source", source.pk)).status_code == 404
    assert client.get(url("job", other.import_jobs.get().pk)).status_code == 404


def test_an_upload_without_scripts_leads_to_its_results(client, workspace):
    response = client.post(url("add"), {"files": sent({"<i>a.txt": about("swifts"), "b.pdf": b"<html>Sign in</html>"})})
    assert "every 700ms" in client.get(response.url).text

    finish(ImportJob.objects.get())
    page = client.get(response.url).text
    assert "&lt;i&gt;a" in page and "<i>a" not in page and "Retry failed" in page and "every 700ms" not in page
    assert "b.pdf" not in client.get(response.url, {"status": "created"}).text


def test_a_wrong_key_saves_nothing_and_a_right_one_is_never_shown(client, workspace, zotero):
    response = client.post(url("connect", "zotero_web"), OPTIONS | {"api_key": "wrongkey"})
    assert response.status_code == 422 and "refused the key" in response.text and not workspace.sources.exists()

    client.post(url("connect", "zotero_web"), OPTIONS | {"api_key": KEY})
    source = workspace.sources.get()
    assert KEY not in str(Source.objects.values()[0]) + str(list(AuditEntry.objects.values()))
    assert KEY not in client.get(url("settings", source.pk)).text

    client.post(url("settings", source.pk), {"refresh_minutes": 60, "name": "Ours"})
    source.refresh_from_db()
    assert (origins.settings_of(source)["api_key"], source.name) == (KEY, "Ours")
    assert "Connected" in client.post(url("check", source.pk), OPTIONS, headers={"HX-Request": "true"}).text
    assert not workspace.import_jobs.exists()
    assert [entry.action for entry in AuditEntry.objects.all()] == ["source.changed", "source.added"]


@pytest.mark.parametrize("change", [{"library": "users/475"}, {"library": "groups/7", "include_notes": "on"}])
def test_a_colleague_cannot_read_further_with_my_key(client, workspace, zotero, owner, change):
    zotero.add_group(7, "Lab")
    client.post(url("connect", "zotero_web"), OPTIONS | {"api_key": KEY})
    address = url("settings", workspace.sources.get().pk)
    assert client.post(address, OPTIONS | {"library": "groups/7"}).status_code == 302

    client.force_login(owner)
    assert "someone else" in client.post(address, OPTIONS | change).text
    assert client.post(address, {"library": "groups/7", "refresh_minutes": 60}).status_code == 302
    assert client.post(address, OPTIONS | change | {"api_key": KEY}).status_code == 302


def test_only_staff_say_where_a_folder_is(client, workspace, staff, editor, root, tmp_path):
    assert client.post(url("connect", "folder"), OPTIONS | {"path": root}).status_code == 403
    Membership.objects.create(workspace=workspace, user=staff, role=Role.EDITOR)
    client.force_login(staff)
    assert "no such folder" in client.post(url("connect", "folder"), OPTIONS | {"path": root / "x"}).text
    client.post(url("connect", "folder"), OPTIONS | {"path": root})

    client.force_login(editor)
    source = workspace.sources.get()
    assert str(root) not in client.get(url("settings", source.pk)).text
    client.post(url("settings", source.pk), OPTIONS | {"path": tmp_path, "name": "Renamed"})
    source.refresh_from_db()
    assert (source.name, source.settings) == ("Renamed", {"path": str(root)})


def test_no_page_takes_a_path_for_the_command_lines_files(client, workspace, root):
    (root / "a.txt").write_bytes(about("swifts"))

    assert client.post(url("start", "files"), {"key": root / "a.txt"}).status_code == 404
    assert not workspace.import_jobs.exists()


def test_browsing_says_where_each_item_stands(client, web, library):
    fresh, same, changed = (library.add_item(title) for title in ("<b>Fresh", "Same", "Changed"))
    library.attach(same, "a.txt", about("swifts"))
    web.run(keys=[same, changed])
    library.edit(changed, date="1999")

    response = client.get(url("source", web.source.pk))
    standing = {row.item.key: (row.paper and row.paper.state, row.changed) for row in response.context["rows"]}
    assert standing == {fresh: (None, False), same: ("searchable", False), changed: ("no_file", True)}
    assert "<b>Fresh" not in response.text


def test_a_source_that_is_down_says_so(client, web, zotero):
    zotero.key = "revoked"

    assert "refused the key" in client.get(url("source", web.source.pk)).text


@pytest.mark.django_db(transaction=True)
def test_a_zipped_bibliography_is_read_by_a_worker_and_then_let_go(client, workspace, stored):
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("refs.bib", "@article{a, title={Swifts}, file={a.txt}}\n@article{b, doi={10.1000/b}}")
        archive.writestr("a.txt", about("swifts"))
    client.post(url("start", "bibliography"), {"file": sent({"refs.zip": bundle.getvalue()})[0]})

    assert list(finish(ImportJob.objects.get()).values()) == ["created", "created"]
    assert found(workspace, "swifts")[0].title == "Swifts" and len(stored()) == 1


def test_pasted_ids_each_get_an_outcome(client, arxiv_org):
    arxiv_org.publish("2104.12345", "Swifts", None)
    client.post(url("start", "arxiv"), {"text": "https://arxiv.org/abs/2104.12345\nnonsense\x00"})

    outcomes = finish(ImportJob.objects.get())
    assert "Swifts" in outcomes and outcomes["nonsense"] == "failed not_an_identifier"


def test_staff_reindex_and_retry_from_the_admin_and_see_no_secret(client, workspace, staff, editor, web):
    upload(workspace, editor, {"a.txt": about("swifts"), "bad.pdf": b"x"})
    job = ImportJob.objects.get()
    client.force_login(staff)
    client.post("/admin/sources/paper/", {"action": "reindex", "_selected_action": workspace.papers.get().pk})
    client.post("/admin/sources/importjob/", {"action": "retry", "_selected_action": job.pk})

    later = ImportJob.objects.exclude(pk=job.pk).order_by("created_at")
    assert [finish(each) for each in later] == [{"a": "updated"}, {"bad.pdf": "failed ingest_failed"}]
    assert web.source.secrets not in client.get(f"/admin/sources/source/{web.source.pk}/change/").text
    assert "damaged" in client.get(f"/admin/sources/importitem/?job={job.pk}").text
    for model in ("paper", "document", "documentlink", "source", "sourceitem", "importjob"):
        assert client.get(f"/admin/sources/{model}/").status_code == 200
    assert "Failed: 1" in client.get(f"/admin/sources/importjob/{job.pk}/change/").text
