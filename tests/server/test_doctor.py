import json
import os
import time

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from citedrag.server import housekeeping
from citedrag.server.doctor import contents, findings, machine, outside
from sources import files
from sources.models import Source
from sources.search.models import Vector
from tests.server.helpers import write_paper
from tests.support.chat_standin import ChatStandIn


def problems(check):
    return [f"{each.message} {each.mend}" for each in findings.attempt(check) if each.status != "ok"]


@pytest.fixture
def paper_file(transactional_db, workspace, editor, models_dir, settings, tmp_path):
    from sources.imports import jobs
    from tests.support.queue import drain

    settings.MEDIA_ROOT = tmp_path / "files"
    path = write_paper(tmp_path / "moss.pdf")
    jobs.start_upload(workspace, editor, [ContentFile(path.read_bytes(), path.name)])
    drain("imports")
    return files.local_path(files.digest(path))


def test_a_serving_installation_is_sound(stack):
    report = json.loads(stack.cli("doctor", "--json", "--offline").stdout)
    assert {each["area"] for each in report["findings"]} == {"disk", "models", "database", "workers", "files", "index"}
    assert [each for each in report["findings"] if each["area"] == "workers" and each["status"] != "ok"] == []


def test_it_reports_on_an_installation_that_cannot_start(new_stack, tmp_path):
    stack = new_stack(env={"CITEDRAG_MODELS": tmp_path / "none"})
    (stack.home / "postgres/data").mkdir(parents=True)
    result = stack.cli("doctor", check=False)
    assert result.returncode == 1
    assert "citedrag fetch_models" in result.stdout
    assert "The database did not start" in result.stdout


def test_missing_and_damaged_files_are_named(paper_file):
    assert problems(lambda: contents.stored_files(verify=True)) == []
    paper_file.write_bytes(b"rot")
    assert "damaged: moss.pdf" in problems(lambda: contents.stored_files(verify=True))[0]
    paper_file.unlink()
    assert "missing from storage: moss.pdf" in problems(lambda: contents.stored_files(verify=False))[0]


def test_orphans_are_cleared_and_nothing_else(paper_file):
    orphan = default_storage.save(files.name("ab" * 32), ContentFile(b"left behind"))
    assert "--clear-orphans" in problems(lambda: contents.stored_files(verify=False))[0]
    assert problems(contents.clear_orphans) == []
    assert not default_storage.exists(orphan)
    assert paper_file.exists()


def test_an_empty_database_is_no_reason_to_delete_files(db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    stored = default_storage.save(files.name("ab" * 32), ContentFile(b"of another installation"))
    assert "may be the wrong one" in problems(contents.clear_orphans)[0]
    assert default_storage.exists(stored)


def test_lost_vectors_are_found_and_rebuilt(paper_file):
    from tests.support.queue import drain

    count = Vector.objects.count()
    Vector.objects.all().delete()
    assert "--rebuild-index" in problems(contents.indexes)[0]
    assert problems(contents.rebuild_indexes) == []
    drain("imports")
    assert problems(contents.indexes) == []
    assert Vector.objects.count() == count


def test_waiting_tasks_with_no_worker_are_a_failure(paper_file, workspace):
    from sources.search import upkeep

    upkeep.request(workspace)
    assert [each.status for each in machine.workers()] == ["warning", "failed"]


def test_a_provider_with_a_wrong_key_is_named_without_the_key(db):
    with ChatStandIn(key="right-key") as chat:
        chat.profile(name="Works")
        chat.key = "wrong-key"
        chat.profile(name="Stale")
        chat.key = "right-key"
        (problem,) = problems(outside.providers)
    assert problem.startswith("Stale: ")
    assert "wrong-key" not in problem


def test_a_source_whose_folder_is_gone(workspace, tmp_path):
    Source.objects.create(workspace=workspace, kind="folder", name="Here", settings={"path": str(tmp_path)})
    Source.objects.create(workspace=workspace, kind="folder", name="Gone", settings={"path": str(tmp_path / "gone")})
    assert [problem.split(": ")[1] for problem in problems(outside.sources)] == ["Gone"]


def test_housekeeping_removes_old_scratch_and_the_least_used_of_a_full_cache(settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR, settings.CACHE_DIR, settings.CACHE_BYTES = tmp_path / "tmp", tmp_path / "cache", 25
    for name, hours in {"tmp/old/a": 30, "tmp/new": 1, "cache/x/old": 9, "cache/recent": 2, "cache/new": 0}.items():
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"." * 10)
        for aged in (path, path.parent):
            os.utime(aged, (time.time() - hours * 3600,) * 2)
    housekeeping.tidy()
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {"tmp/new", "cache/recent", "cache/new"}
