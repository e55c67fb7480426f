from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client

from citedrag.workspaces import links, throttle
from citedrag.workspaces.models import Attempt, User

OLD, NEW = "the old pass phrase", "a new pass phrase"
NEW_TWICE = {"new_password1": NEW, "new_password2": NEW}


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada", "ada@example.org", OLD)


def sign_in(password, username="ada", address="192.0.2.1"):
    """The address is only what the request says of itself; nothing connects to it."""
    return Client(REMOTE_ADDR=address).post("/login", {"username": username, "password": password})


def use(link):
    """Whether the link set the new password."""
    client = Client()
    response = client.post(client.get(link, follow=True).request["PATH_INFO"], NEW_TWICE)
    return response.status_code == 302


def test_the_commands_link_works_once_and_signs_other_browsers_out(client, ada, capsys, audited):
    client.force_login(ada)
    call_command("reset_link", "ada")
    link = capsys.readouterr().out.strip()
    assert (use(link), use(link)) == (True, False)
    assert (sign_in(OLD).status_code, sign_in(NEW).status_code) == (200, 302)
    assert client.get("/preferences").status_code == 302
    assert audited() == [("system", "user.reset_link_made"), ("ada", "user.password_set")]


def test_the_command_names_the_administrators_when_the_user_is_unknown(staff):
    with pytest.raises(CommandError, match="administrators: staff"):
        call_command("reset_link", "nobody")


def test_a_link_is_for_one_person_and_runs_out(ada, outsider, settings):
    theirs, hers = links.reset_path(outsider).split("/"), links.reset_path(ada).split("/")
    assert not use("/".join([*hers[:-1], theirs[-1]]))
    settings.PASSWORD_RESET_TIMEOUT = -1
    assert not use("/".join(hers))


def test_staff_make_a_link(client, staff, ada, audited):
    client.force_login(staff)
    page = client.post("/admin/workspaces/user/", {"action": "make_reset_link", "_selected_action": ada.pk})
    assert audited() == [("staff", "user.reset_link_made")]
    [(_person, link)] = page.context["links"]
    assert link in page.text and use(link)


def test_without_mail_the_page_says_whom_to_ask(client, ada):
    assert "citedrag reset_link" in client.post("/forgot-password", {"email": ada.email}).text


def test_a_link_by_mail_tells_nobody_who_has_an_account(ada, mail):
    def said(address):
        return [
            str(each) for each in Client().post("/forgot-password", {"email": address}, follow=True).context["messages"]
        ]

    assert said("nobody@example.org") == said("") == said("\0") == said(" ADA@example.org ")
    assert use(mail.link_sent_to("ada@example.org"))
    assert len(mail.messages) == 1


def test_nobody_is_flooded_with_links(client, db, mail):
    statuses = [client.post("/forgot-password", {"email": "nobody@example.org"}).status_code for _ in range(4)]
    assert statuses == [302, 302, 302, 429]


def test_guessing_is_stopped_for_a_while_and_only_from_there(ada):
    assert {sign_in("guess", name).status_code for name in ["ada", "ADA"] * 5} == {200}
    refused = sign_in(OLD)
    assert (refused.status_code, refused["Retry-After"]) == (429, "900") and "Too many tries" in refused.text
    assert sign_in(OLD, address="192.0.2.2").status_code == 302
    Attempt.objects.update(made_at=F("made_at") - timedelta(minutes=16))
    assert sign_in(OLD).status_code == 302


@pytest.mark.parametrize(
    ("limit", "vary"),
    [
        ("PER_ADDRESS", lambda number: {"username": f"user{number}"}),
        ("PER_ACCOUNT", lambda number: {"address": f"192.0.2.{number}"}),
        ("PER_ACCOUNT_AND_ADDRESS", lambda number: {"address": f"2001:db8::{number}"}),
    ],
)
def test_guesses_that_are_spread_out_count_too(ada, monkeypatch, limit, vary):
    monkeypatch.setattr(throttle, limit, 3)
    assert [sign_in("guess", **vary(number)).status_code for number in range(4)] == [200, 200, 200, 429]


def test_signing_in_rightly_never_counts(ada):
    assert {sign_in(OLD).status_code for _ in range(throttle.PER_ACCOUNT_AND_ADDRESS + 1)} == {302}


def test_signing_in_leads_to_no_other_site(client, ada):
    assert client.post("/login?next=//example.org/", {"username": "ada", "password": OLD})["Location"] == "/"


def test_changing_the_password_needs_the_old_one_and_limits_guesses(client, ada, audited):
    client.force_login(ada)
    assert client.post("/preferences/password", NEW_TWICE | {"old_password": OLD}).status_code == 302
    assert audited() == [("ada", "user.password_set")]
    statuses = [client.post("/preferences/password", NEW_TWICE | {"old_password": OLD}).status_code for _ in range(11)]
    assert statuses == [200] * 10 + [429]


def test_a_change_of_address_is_logged_and_a_change_of_theme_is_not(client, ada, audited):
    client.force_login(ada)
    assert 'data-theme="dark"' in client.post("/preferences", {"email": ada.email, "theme": "dark"}, follow=True).text
    assert audited() == []
    client.post("/preferences", {"email": "new@example.org", "is_staff": "on"})
    assert audited() == [("ada", "user.changed")]
    assert not User.objects.get().is_staff
