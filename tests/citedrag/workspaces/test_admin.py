"""The admin's pages for people and workspaces, and the audit log."""

import pytest
from django.contrib import admin

from citedrag.providers.models import Profile
from citedrag.workspaces import setup, tokens
from citedrag.workspaces.models import Membership, Role, Token, User, Workspace
from sources.imports import configuring
from sources.models import Paper, Source
from sources.search.models import EmbeddingModel
from tests.support.run_steps import fresh, queued, team_profile

CONFIRMED = {"post": "yes"}


@pytest.fixture
def client(client, staff):
    client.force_login(staff)
    return client


def test_no_librarys_own_admin_is_served(client):
    assert not {"django_q", "auth"} & {model._meta.app_label for model in admin.site._registry}
    assert client.get("/admin/django_q/schedule/add/").status_code == 404
    assert client.get("/admin/password_change/")["Location"] == "/preferences/password"


def test_a_user_that_staff_add_has_no_password_yet(client, audited):
    client.post("/admin/workspaces/user/add/", {"username": "ada", "is_active": "on"})
    assert not User.objects.get(username="ada").has_usable_password()
    assert audited() == [("staff", "user.added")]


def test_switching_someone_off_ends_their_tokens_and_runs(client, workspace, editor, audited):
    run, secret = queued(workspace, editor), tokens.issue(editor.memberships.get(), "script", Role.VIEWER)
    client.post(f"/admin/workspaces/user/{editor.pk}/change/", {"username": "editor"})
    assert tokens.authenticate(secret) is None and not fresh(run).is_live
    assert audited() == [("staff", "user.changed")]


def test_the_last_administrator_cannot_step_down_and_reopen_the_set_up_link(client, staff):
    assert client.post(f"/admin/workspaces/user/{staff.pk}/change/", {"username": "staff"}).status_code == 302
    assert setup.first_admin_path() is None and User.objects.get().is_active


def test_staff_change_a_workspace_and_its_members(client, workspace, editor, viewer, outsider, audited):
    rows = [
        {"id": editor.memberships.get().pk, "user": outsider.pk, "role": Role.OWNER},
        {"id": viewer.memberships.get().pk, "role": Role.VIEWER, "DELETE": "on"},
        {"user": outsider.pk, "role": Role.VIEWER},
    ]
    form = {f"memberships-{place}-{name}": value for place, row in enumerate(rows) for name, value in row.items()}
    form |= {"name": "New", "slug": "new", "memberships-TOTAL_FORMS": 3, "memberships-INITIAL_FORMS": 2}
    assert client.post(f"/admin/workspaces/workspace/{workspace.pk}/change/", form).status_code == 302
    assert dict(Membership.objects.values_list("user__username", "role")) == {"editor": 3, "outsider": 1}
    assert Workspace.objects.values_list("name", "slug").get() == ("New", "lab")
    actions = ["workspace.changed", "member.set", "member.set", "member.removed"]
    assert audited() == [("staff", action) for action in actions]


def test_what_staff_remove_is_logged(client, workspace, editor, audited):
    tokens.issue(editor.memberships.get(), "script", Role.VIEWER)
    team_profile()
    EmbeddingModel.objects.create(name="spare", active=False)
    for model in (Token, Profile, EmbeddingModel, Workspace):
        chosen = {"action": "delete_selected", "_selected_action": model.objects.get().pk}
        client.post(f"/admin/{model._meta.app_label}/{model._meta.model_name}/", chosen | CONFIRMED)
        assert not model.objects.exists()
        assert [actor for actor, _action in audited()] == ["staff"], model


def test_what_members_change_and_remove_is_logged(client, workspace, owner, audited):
    client.force_login(owner)
    configuring.save(source := Source(workspace=workspace, kind="zotero_web"), owner)
    assert audited() == [("owner", "source.added")]
    paper, run = Paper.objects.create(workspace=workspace, title="Bees"), queued(workspace, owner)
    steps = {
        "workspace.changed": ("settings", {"name": "New"}),
        "source.removed": (f"sources/{source.pk}/disconnect/", {}),
        "papers.removed": ("papers/remove", {"paper_ids": paper.pk}),
        "conversation.deleted": (f"conversations/{run.session_id}/delete", {}),
        "workspace.cleared": ("settings/clear", {"confirm": "lab"}),
        "workspace.deleted": ("settings/delete", {"confirm": "lab"}),
    }
    for action, (path, form) in steps.items():
        client.post(f"/w/lab/{path}", form)
        assert audited() == [("owner", action)]
