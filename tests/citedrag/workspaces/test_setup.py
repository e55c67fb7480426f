import pytest
from django.core.management import CommandError, call_command

from citedrag.workspaces import setup, tokens
from citedrag.workspaces.models import Role, Token, User, Workspace

ACCOUNT = {"username": "ada", "password1": "a long pass phrase", "password2": "a long pass phrase"}


def test_the_link_makes_one_administrator_with_a_workspace(db, client):
    path = setup.first_admin_path()
    assert client.post(path, ACCOUNT, follow=True).request["PATH_INFO"] == "/w/my-papers/"
    assert User.objects.get().is_superuser
    assert setup.first_admin_path() is None
    assert client.post(path, ACCOUNT | {"username": "eve"}).status_code == 404


def test_a_wrong_link_makes_nobody(db, client):
    assert client.post("/setup/guess", ACCOUNT).status_code == 404
    assert not User.objects.exists()


def test_the_administrator_owns_what_commands_made_before(db, client):
    call_command("create_workspace", "early")
    client.post(setup.first_admin_path(), ACCOUNT)
    assert list(User.objects.get().memberships.values_list("workspace__slug", "role")) == [("early", Role.OWNER)]


@pytest.mark.parametrize(("slug", "complaint"), [("lab", "exists already"), ("two words", "slug"), ("x" * 51, "50")])
def test_create_workspace_says_what_is_wrong(workspace, slug, complaint):
    with pytest.raises(CommandError, match=complaint):
        call_command("create_workspace", slug)
    assert Workspace.objects.count() == 1


def test_create_token_prints_only_a_token_that_is_not_stored(workspace, capsys):
    call_command("create_token", workspace="lab")
    (secret,) = capsys.readouterr().out.splitlines()
    token = tokens.authenticate(secret)
    assert (token.workspace, token.role, token.user.has_usable_password()) == (workspace, Role.EDITOR, False)
    assert secret not in str(Token.objects.values().get())


def test_a_command_names_the_workspaces_that_exist(workspace):
    with pytest.raises(CommandError, match="existing: lab"):
        call_command("create_token", workspace="lba")
