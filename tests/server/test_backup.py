import json
import random
import shutil
import stat
import subprocess
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import pytest

from citedrag.errors import Refusal
from citedrag.server.backup import restore
from tests.server.helpers import QUESTION, one_sentence, open_citation, settled, write_paper
from tests.support.chat_standin import ChatStandIn, Reply
from tests.support.stack import Stack, wait_for
from tests.support.streams import ask


@pytest.fixture(scope="module")
def chat():
    with ChatStandIn() as standin:
        yield standin


@pytest.fixture(scope="module")
def original(tmp_path_factory, chat):
    """Backed up with an answer given, a plan waiting for approval, a run in mid-answer and an import under way."""
    folder = tmp_path_factory.mktemp("backup")
    (folder / "more").mkdir()
    for number in range(20):
        write_paper(folder / f"more/{number}.pdf", f"Sample {number} weighed {number} grams.", f"Weighing {number}")
    with Stack(folder / "home", env=chat.env) as stack:
        member = stack.member()
        member.import_path(write_paper(folder / "tardigrades.pdf"))
        api = member.api()
        answered = settled(api, ask(api, member.slug, QUESTION))
        highlight = open_citation(member.web(), member.slug, answered["run_id"])[1]
        chat.script("plan", Reply({"tasks": [{"question": QUESTION}]}))
        paused = settled(api, ask(api, member.slug, QUESTION, mode="research"), "awaiting_approval")
        chat.reset()
        chat.script("answer", Reply(hold_after=1))
        running = ask(api, member.slug, QUESTION)
        chat.wait_for("answer")
        importers = stack.workers("imports")
        for worker in importers:
            worker.suspend()  # or the import might be over before the backup begins
        command = [*stack.command, "import_path", "--workspace", member.slug, folder / "more"]
        with subprocess.Popen(command, env=stack.env) as importing:
            wait_for(lambda: stack.sql("SELECT 1 FROM sources_importjob WHERE finished_at IS NULL"), "the import")
            backing_up = subprocess.Popen([*stack.command, "backup", folder], env=stack.env, stdout=subprocess.PIPE)
            wait_for(lambda: backing_up.poll() is not None or list(folder.glob(".citedrag-backup-*")), "the backup")
            for worker in importers:
                worker.resume()
            said = backing_up.communicate()[0].decode()
        assert (backing_up.returncode, importing.returncode) == (0, 0)
        chat.release()
        settled(api, running)
    archive = next(folder.glob("citedrag-*.zip"))
    return SimpleNamespace(**locals())


def check_everything_came_back(original, stack):
    member = replace(original.member, stack=stack)
    api = member.api()
    assert api.get(f"/runs/{original.answered['run_id']}").json()["citations"] == original.answered["citations"]
    assert api.post(f"/runs/{original.paused['run_id']}/resume", json={"action": "approve"}).is_success
    runs = [
        settled(api, run_id) for run_id in (original.answered["run_id"], original.paused["run_id"], original.running)
    ]
    browser = member.web()
    assert browser.get(member.url).status_code == 302, "sign-ins are not in a backup"
    browser.post("/login", data={"username": member.username, "password": member.password})
    for run in runs:
        assert run["citations"]
        for citation in run["citations"]:
            open_citation(browser, member.slug, run["run_id"], citation["number"])
    assert open_citation(browser, member.slug, original.answered["run_id"])[1] == original.highlight
    wait_for(lambda: api.get(f"/workspaces/{member.slug}/papers").json()["count"] == 21, "the import to finish")
    assert json.loads(stack.cli("doctor", "--json", "--offline", "--verify-files").stdout)["ok"]


def test_a_backup_is_private_and_says_where_the_key_is(original):
    assert stat.S_IMODE(original.archive.stat().st_mode) == 0o600
    assert f"not in the archive. Keep a copy of {original.stack.home / 'secret_key'}" in original.said
    key = (original.stack.home / "secret_key").read_text().strip().encode()
    with zipfile.ZipFile(original.archive) as archive:
        assert not any(key in archive.read(name) for name in archive.namelist())


def test_a_team_moves_to_an_external_database_and_back(original, new_stack, postgres_16, chat, tmp_path):
    external = new_stack("external", env={"DATABASE_URL": postgres_16.new_database(), **chat.env})
    assert "must be entered again" in external.cli("restore", original.archive).stdout
    check_everything_came_back(original, external.start())
    external.cli("backup", "--with-key", tmp_path / "back.zip")
    external.stop()

    embedded = new_stack("embedded")
    embedded.cli("migrate")  # started once, and never used
    assert "entered again" not in embedded.cli("restore", tmp_path / "back.zip").stdout
    assert (embedded.home / "secret_key").read_text() == (external.home / "secret_key").read_text()
    hits = embedded.cli("search", "--workspace", original.member.slug, "--json", "tardigrades").stdout
    assert "thirty years" in hits


def test_restore_never_overwrites(original):
    assert "already holds data" in one_sentence(original.stack.cli("restore", original.archive, check=False))


def test_backup_never_overwrites(original):
    assert "already exists" in one_sentence(original.stack.cli("backup", original.archive, check=False))


def test_a_backup_that_lacks_a_file_says_so(original, tmp_path):
    result = original.stack.cli("backup", tmp_path, check=False, env={"CITEDRAG_FILES": str(tmp_path / "elsewhere")})
    assert "21 files are missing" in one_sentence(result)


def test_a_truncated_archive_changes_nothing(original, new_stack, tmp_path):
    (tmp_path / "cut.zip").write_bytes(original.archive.read_bytes()[:-200])
    stack = new_stack()
    assert "is damaged" in one_sentence(stack.cli("restore", tmp_path / "cut.zip", check=False))
    assert not (stack.home / "files").exists()


def contents(path):
    with restore.verified(path) as (archive, _manifest):
        return {name: archive.read(name) for name in archive.namelist()}


def test_any_changed_byte_is_refused_or_harmless(original, tmp_path):
    whole, expected, chance = original.archive.read_bytes(), contents(original.archive), random.Random(1)
    directory = whole.index(b"PK\x01\x02")
    refused = 0
    for position in [*chance.sample(range(directory), 60), *chance.sample(range(directory, len(whole)), 140)]:
        damaged = bytearray(whole)
        damaged[position] ^= 1 << chance.randrange(8)
        (tmp_path / "damaged.zip").write_bytes(damaged)
        try:
            assert contents(tmp_path / "damaged.zip") == expected
        except Refusal as refusal:
            assert refusal.code == "backup_damaged"
            refused += 1
    assert refused > 100


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return target


def test_an_archive_from_a_newer_release_is_refused(original, tmp_path):
    def newer(manifest):
        return manifest.replace(b'"migrations": [', b'"migrations": [["runs", "0099_later"], ')

    with pytest.raises(Refusal, match=r"runs\.0099_later"):
        contents(rewritten(original.archive, tmp_path / "newer.zip", "manifest.json", newer))


def test_a_restore_that_fails_at_the_end_can_be_tried_again(original, new_stack, postgres_16, tmp_path):
    stack = new_stack(env={"DATABASE_URL": postgres_16.new_database()})
    failing = rewritten(original.archive, tmp_path / "failing.zip", "database.sql", lambda sql: sql + b"SELECT 1/0;\n")
    assert "it is unchanged" in one_sentence(stack.cli("restore", failing, check=False))
    assert stack.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [(0,)]
    stack.cli("restore", original.archive)
    assert stack.sql("SELECT slug FROM workspaces_workspace") == [(original.member.slug,)]


def test_a_migration_is_preceded_by_a_copy_that_one_can_go_back_to(original, new_stack):
    stack = new_stack()
    shutil.copytree(original.stack.home, stack.home)
    stack.cli("migrate", "sessions", "zero")  # as if this release had brought that migration
    stack.cli("create_workspace", "after")
    (copy,) = (stack.home / "backups").iterdir()

    (stack.home / "postgres").rename(stack.home / "postgres.old")
    stack.cli("restore", copy)
    assert "[ ] 0001_initial" in stack.cli("showmigrations", "sessions").stdout
    slugs = stack.python("from citedrag.workspaces.models import *; result = [w.slug for w in Workspace.objects.all()]")
    assert slugs == [original.member.slug]
    assert json.loads(stack.cli("doctor", "--json", "--offline").stdout)["ok"]
