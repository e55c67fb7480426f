"""The commands, against a served instance with real workers."""

import json

import pytest

from tests.sources.imports.steps import about
from tests.support.stack import Stack, wait_for


def run(member, command, *arguments):
    result = member.stack.cli(command, "--workspace", member.slug, "--json", *arguments, check=False)
    assert result.stdout, result.stderr
    return result.returncode, {each["label"]: each["status"] for each in json.loads(result.stdout)["items"]}


def test_import_dry_run_and_refresh(stack, root, tmp_path):
    member = stack.member()
    (root / "a.txt").write_bytes(about("swifts"))
    (single := tmp_path / "论文 one.md").write_bytes(about("terns"))
    created = {"a.txt": "created", single.name: "created"}

    assert run(member, "import_path", "--dry-run", root, single) == (0, created)
    own = "SELECT count(*) FROM sources_source s JOIN workspaces_workspace w ON w.id = workspace_id WHERE slug = %s"
    assert stack.sql(own, [member.slug]) == [(0,)]
    missing = tmp_path / "missing.pdf"
    assert run(member, "import_path", root, single, missing) == (1, created | {str(missing): "failed"})

    (root / "b.txt").write_bytes(about("geese"))
    single.write_bytes(about("larks"))
    changes = {"b.txt": "created", single.name: "updated"}
    assert run(member, "refresh_source", "--dry-run") == run(member, "refresh_source") == (0, changes)
    unknown = stack.cli("refresh_source", "--workspace", member.slug, "nope", check=False)
    assert unknown.returncode == 1 and "“papers”" in unknown.stderr


@pytest.mark.slow
def test_an_import_carries_on_after_a_power_cut(tmp_path):
    with Stack(tmp_path / "home") as stack:
        member = stack.member()
        contents = [("files", (f"{number}.txt", about(f"flock{number}"))) for number in range(600)]
        assert member.web().post(f"/w/{member.slug}/add/", files=contents).status_code == 302
        wait_for(lambda: stack.sql("SELECT count(*) FROM sources_paper") != [(0,)], "the first papers")
        stack.kill()
        stack.start()
        wait_for(lambda: stack.sql("SELECT status FROM sources_importjob") == [("done",)], "the import", 300)

        assert stack.sql("SELECT status, count(*) FROM sources_importitem GROUP BY 1") == [("created", 600)]
        assert stack.sql("SELECT count(*) FROM search_passage") == [(600,)]
