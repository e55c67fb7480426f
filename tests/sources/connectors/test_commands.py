"""The four commands and an upload, with a real server and workers."""

import io
import json
import zipfile

import pytest

from tests.support.pdfs import make_pdf
from tests.support.registry_standins import ArxivStandin, CrossrefStandin
from tests.support.stack import Stack, wait_for
from tests.support.zotero_directory import REAL_DIRECTORY
from tests.support.zotero_standin import ZoteroStandin


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with ZoteroStandin() as zotero, ArxivStandin() as arxiv, CrossrefStandin() as crossref:
        env = {
            "CITEDRAG_ZOTERO_URL": zotero.url,
            "CITEDRAG_ARXIV_URL": arxiv.url,
            "CITEDRAG_CROSSREF_URL": crossref.url,
        }
        with Stack(tmp_path_factory.mktemp("connectors") / "home", env=env) as stack:
            stack.zotero, stack.arxiv, stack.crossref = zotero, arxiv, crossref
            yield stack


def statuses(member, command, *arguments, **options):
    result = member.stack.cli(command, "--workspace", member.slug, "--json", *arguments, **options)
    return [item["status"] for item in json.loads(result.stdout)["items"]]


def titles(member, **search):
    if search:
        return {
            hit["title"] for hit in member.api().get(f"/workspaces/{member.slug}/search", params=search).json()["hits"]
        }
    return {paper["title"] for paper in member.api().get(f"/workspaces/{member.slug}/papers").json()["items"]}


def test_import_zotero_follows_a_groups_collection(world):
    member, key = world.member(), {"ZOTERO_API_KEY": world.zotero.key}
    group = world.zotero.add_group(42, "Bird lab")
    birds = group.add_collection("Birds")
    group.attach(group.add_item("Swifts", collections=[birds]), "a.pdf", make_pdf("Swifts sleep during migration."))
    arguments = ("--group", 42, "--collection", "birds", "--follow")

    wrong = world.cli("import_zotero", "--workspace", member.slug, "--group", 7, env=key, check=False)
    assert wrong.returncode == 1 and "--group 42 (Bird lab)" in wrong.stderr
    assert statuses(member, "import_zotero", *arguments, "--dry-run", env=key) == ["created"]
    assert titles(member) == set()
    assert statuses(member, "import_zotero", *arguments, env=key) == ["created"]
    assert titles(member, q="migration") == {"Swifts"}

    group.add_item("Terns", collections=[birds])
    assert statuses(member, "refresh_source") == ["created"]
    assert sorted(statuses(member, "import_zotero", "--source", "Bird lab")) == ["skipped", "skipped"]
    assert world.zotero.key not in world.log + repr(world.sql("SELECT * FROM sources_source"))
    assert "Signature" not in world.log


@pytest.mark.corpus
def test_import_zotero_reads_a_data_directory(world):
    assert statuses(world.member(), "import_zotero", "--directory", REAL_DIRECTORY, "gpphxhhh") == ["created"]


def test_one_paper_from_arxiv_a_doi_and_a_bibliography(world, tmp_path):
    member, pdf = world.member(), make_pdf("Moles dig tunnels.")
    world.arxiv.publish("2104.12255", "Moles", pdf)
    world.crossref.register("10.1000/moles", "Moles")
    (tmp_path / "moles.pdf").write_bytes(pdf)
    (tmp_path / "a.ris").write_text("TY  - JOUR\nTI  - Moles\nDO  - 10.1000/moles\nL1  - moles.pdf\nER  -\n")

    assert statuses(member, "import_arxiv", "https://arxiv.org/abs/2104.12255") == ["created"]
    assert statuses(member, "import_bibliography", tmp_path / "a.ris") == ["updated"]
    result = world.cli(
        "import_doi", "--workspace", member.slug, "--file", "-", input="10.1000/moles\noops", check=False
    )
    assert result.returncode == 1 and "This is not a DOI" in result.stdout
    assert member.api().get(f"/workspaces/{member.slug}/papers").json()["count"] == 1
    assert titles(member, q="tunnels") == {"Moles"}


def test_a_zip_sent_from_the_browser(world):
    member = world.member()
    with zipfile.ZipFile(export := io.BytesIO(), "w") as archive:
        archive.writestr("a.bib", "@article{terns, title = {Terns}, file = {files/a.pdf}}")
        archive.writestr("files/a.pdf", make_pdf("Terns fly farthest."))
    reply = member.web().post(f"{member.url}sources/bibliography/import/", files={"file": ("a.zip", export.getvalue())})
    job = reply.headers["Location"].strip("/").rpartition("/")[2]
    ended = "SELECT status FROM sources_importjob WHERE id = %s AND finished_at IS NOT NULL"
    assert wait_for(lambda: world.sql(ended, [job]), "the import") == [("done",)]
    assert titles(member, q="farthest") == {"Terns"}
