from collections import Counter

import pytest
from django.db import connection

from citedrag.workspaces.commands import service_user
from citedrag.workspaces.models import AuditEntry, User
from sources.search.query import search
from tests.support.world import open_world

# What belongs to the server, or to the other workspace.
SHARED = {"auth_permission", "django_content_type", "django_migrations", "checkpoint_migrations", "django_session"}
KEPT = {"workspaces_user", "workspaces_auditentry", "providers_profile", "search_embeddingmodel"}
FOLDERS = ("files", "index", "cache")
OF_THE_OTHER = {"workspaces_workspace": 1, "workspaces_membership": 1, "workspaces_token": 1}


def rows():
    counts = Counter()
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - SHARED - KEPT:
            cursor.execute(f'SELECT count(*) FROM "{table}"')
            counts[table] = cursor.fetchone()[0]
    return +counts


def files_in(folder):
    """Not the index writers' empty lock file: removing one would let two processes hold it."""
    return [each for each in folder.rglob("*") if each.is_file() and each.suffix != ".lock"]


@pytest.mark.django_db(transaction=True)
def test_deleting_a_workspace_leaves_nothing_of_it(client, models_dir, settings, tmp_path):
    settings.MEDIA_ROOT, settings.INDEX_DIR, settings.CACHE_DIR = (tmp_path / each for each in FOLDERS)
    rows_before = rows()
    with open_world() as world:
        client.force_login(world.users["owner"])
        service_user(world.lab)
        assert search(world.lab, "patients")
        assert client.get(f"/w/lab/documents/{world.document.pk}/pages/1.jpg").status_code == 200
        assert {"checkpoints", "checkpoint_blobs", "search_vector", "django_q_schedule", "runs_event"} < set(rows())
        assert files_in(tmp_path / "files") and files_in(tmp_path / "index")

        client.post("/w/lab/settings/delete", {"confirm": "lab"})

    assert dict(rows() - rows_before) == OF_THE_OTHER
    assert files_in(tmp_path) == []
    assert not User.objects.filter(is_service=True).exists()
    last = AuditEntry.objects.first()
    assert (last.action, last.actor, last.workspace) == ("workspace.deleted", world.users["owner"].username, "lab")
