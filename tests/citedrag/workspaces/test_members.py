import random
from contextlib import suppress
from datetime import timedelta
from functools import partial

import pytest
from django.test import Client
from django.utils import timezone

from citedrag.errors import Refusal
from citedrag.workspaces import members, tokens
from citedrag.workspaces.models import Invitation, Membership, Role, Token, User
from tests.support.run_steps import fresh, queued, race

ACCOUNT = {"username": "ada", "password1": "a long pass phrase", "password2": "a long pass phrase"}


@pytest.fixture
def invite(client, owner):
    client.force_login(owner)
    return lambda role=Role.EDITOR, email="": client.post("/w/lab/members/invite", {"role": role, "email": email})


def role_of(user):
    return Membership.objects.filter(user=user).values_list("role", flat=True).first()


def test_an_invitation_lets_one_person_in_without_mail(invite, audited):
    page = invite(email="ada@example.org")
    link = page.context["link"]
    assert "No mail was sent" in page.text and "no-store" in page["Cache-Control"]
    assert link.rpartition("/")[2] not in str(Invitation.objects.values().get())

    assert Client().post(link, ACCOUNT, follow=True).request["PATH_INFO"] == "/w/lab/"
    ada = User.objects.get(username="ada")
    assert (role_of(ada), ada.email, ada.is_staff) == (Role.EDITOR, "ada@example.org", False)
    assert Client().post(link, ACCOUNT | {"username": "eve"}).status_code == 404
    assert audited() == [("owner", "member.invited"), ("ada", "member.joined")]


def test_an_invitation_goes_by_mail_where_there_is_a_server(invite, mail, settings):
    settings.PUBLIC_URL = "https://papers.example.org"
    page = invite(email="ada@example.org")
    assert "was mailed" in page.text
    assert mail.link_sent_to("ada@example.org") == page.context["link"]
    assert page.context["link"].startswith("https://papers.example.org/invitation/")


def test_a_refusing_mail_server_leaves_the_link_to_pass_on(invite, mail, settings, caplog):
    settings.EMAIL_HOST_PASSWORD = "wrong-password"
    page = invite(email="ada@example.org")
    assert "No mail was sent" in page.text and page.context["link"] in page.text
    assert "SMTPAuthenticationError" in caplog.text and "wrong-password" not in caplog.text


@pytest.mark.parametrize("fields", [{"role": 9}, {"email": "nobody"}, {"email": "a@example.org\nBcc: b@example.org"}])
def test_a_bad_invitation_is_not_made(invite, fields):
    assert invite(**fields).context["form"].errors
    assert not Invitation.objects.exists()


def test_a_weak_password_or_a_look_does_not_spend_the_link(invite, outsider):
    link, guest = invite().context["link"], Client()
    assert guest.post(link, ACCOUNT | {"password1": "1234", "password2": "1234"}).context["form"].errors
    guest.force_login(outsider)
    assert guest.get(link).status_code == 200 and role_of(outsider) is None
    guest.post(link)
    assert role_of(outsider) == Role.EDITOR


def test_an_invitation_raises_a_role_and_never_lowers_one(invite, client, owner, viewer):
    link = invite().context["link"]
    client.post(link)
    client.force_login(viewer)
    client.post(link)
    assert (role_of(owner), role_of(viewer)) == (Role.OWNER, Role.EDITOR)


@pytest.mark.parametrize("end", ["expired", "withdrawn", "demoted", "removed", "switched off"])
def test_an_invitation_ends_with_its_time_or_its_senders_right(invite, client, owner, end):
    link = invite().context["link"]
    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now() - timedelta(minutes=1)),
        "withdrawn": lambda: client.post(f"/w/lab/members/invite/{Invitation.objects.get().pk}/withdraw"),
        "demoted": lambda: Membership.objects.update(role=Role.EDITOR),
        "removed": lambda: members.end(Membership.objects.get(), owner),
        "switched off": lambda: User.objects.update(is_active=False),
    }[end]()
    assert Client().post(link, ACCOUNT).status_code == 404
    assert not User.objects.filter(username="ada").exists()


def test_of_two_who_race_for_a_link_one_joins(transactional_db, owner):
    invitation, _secret = members.invite(owner.memberships.get(), Role.VIEWER, "")
    results = race(*(partial(members.accept, invitation, User(username=name)) for name in ("ada", "eve")))
    assert sorted(type(each).__name__ for each in results) == ["Membership", "Refusal"]
    assert User.objects.count() == 2


def test_removing_a_member_ends_their_pages_tokens_and_runs(client, workspace, owner, editor, audited):
    theirs, run = Client(), queued(workspace, editor)
    theirs.force_login(editor)
    secret = tokens.issue(editor.memberships.get(), "script", Role.EDITOR)
    client.force_login(owner)
    client.post(f"/w/lab/members/{editor.pk}/remove")
    assert theirs.get("/w/lab/").status_code == 404
    assert tokens.authenticate(secret) is None
    assert not fresh(run).is_live
    assert audited() == [("owner", "member.removed")]


def test_the_last_owner_stays(client, owner, editor, audited):
    client.force_login(owner)
    assert client.post(f"/w/lab/members/{owner.pk}/remove").status_code == 409
    assert client.post(f"/w/lab/members/{owner.pk}/role", {"role": Role.VIEWER}).status_code == 409
    assert client.post(f"/w/lab/members/{editor.pk}/role", {"role": "king"}).status_code == 400
    client.post(f"/w/lab/members/{editor.pk}/role", {"role": Role.OWNER})
    client.post(f"/w/lab/members/{owner.pk}/remove")
    assert (role_of(owner), role_of(editor)) == (None, Role.OWNER)
    assert audited() == [("owner", "member.set"), ("owner", "member.removed")]


def test_owners_who_demote_each_other_at_once_leave_one(transactional_db, owner, editor):
    Membership.objects.update(role=Role.OWNER)
    race(*(partial(members.set_role, each, Role.VIEWER, owner) for each in Membership.objects.all()))
    assert Membership.objects.filter(role=Role.OWNER).count() == 1


def test_no_series_of_changes_leaves_a_workspace_without_an_owner(workspace, owner, editor, viewer):
    draw = random.Random(0)
    for _ in range(150):
        membership, _created = workspace.memberships.get_or_create(user=draw.choice([owner, editor, viewer]))
        with suppress(Refusal):
            role = draw.choice([*Role, None])
            members.set_role(membership, role, owner) if role else members.remove(membership, owner)
        assert workspace.memberships.filter(role=Role.OWNER).exists()


def test_a_token_is_shown_once_and_can_be_revoked(client, editor, audited):
    client.force_login(editor)
    page = client.post("/w/lab/tokens", {"name": "Notebook", "scope": Role.EDITOR})
    secret = page.context["secret"]
    assert secret in page.text and "no-store" in page["Cache-Control"]
    assert secret not in client.get("/w/lab/tokens").text
    client.post(f"/w/lab/tokens/{tokens.authenticate(secret).pk}/revoke")
    assert tokens.authenticate(secret) is None
    assert audited() == [("editor", "token.created"), ("editor", "token.revoked")]


def test_a_token_never_does_more_than_its_member(client, owner, editor, viewer):
    secret = tokens.issue(editor.memberships.get(), "Editor's notebook", Role.EDITOR)
    members.set_role(editor.memberships.get(), Role.VIEWER, owner)
    assert tokens.authenticate(secret).role == Role.VIEWER
    client.force_login(viewer)
    page = client.post("/w/lab/tokens", {"name": "Mine", "scope": Role.EDITOR})
    assert page.context["form"].errors and "notebook" not in page.text
    assert Token.objects.count() == 1
