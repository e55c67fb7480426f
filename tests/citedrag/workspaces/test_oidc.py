"""OpenID Connect changes the installed apps, so it needs a server of its own."""

import re
import uuid

import httpx2
import pytest

from tests.support.loopback import text_reply
from tests.support.mail_standin import MailStandin
from tests.support.oidc_standin import OidcStandin
from tests.support.stack import Stack

FAILED = "Signing in there did not work"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("oidc") / "home"
    with OidcStandin() as provider, MailStandin() as mail, Stack(home, provider.env | mail.env, ["web"]) as stack:
        stack.provider, stack.mail, stack.owner = provider, mail, stack.member(staff=True)
        yield stack


@pytest.fixture
def provider(served):
    served.provider.person = {"sub": uuid.uuid4().hex, "preferred_username": "ada", "given_name": "Ada"}
    served.provider.audience = served.provider.client_id
    return served.provider


def press_button(served, page, browser=None):
    """Opens the page and presses its button for the provider. Gives the page where that ends."""
    browser = browser or httpx2.Client(base_url=served.url, timeout=120)
    action, form = re.search(r'(?s)action="(/oidc/[^"]+)"(.*?)</form>', browser.get(page).text).groups()
    fields = dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))
    return browser.post(action, data=fields, follow_redirects=True)


def invitation(served):
    address = f"{uuid.uuid4().hex}@example.org"
    served.owner.web().post(f"{served.owner.url}members/invite", data={"role": 1, "email": address})
    return served.mail.link_sent_to(address)


def test_an_invited_person_joins_and_later_signs_in(served, provider):
    link = invitation(served)
    assert press_button(served, link).url == served.owner.url
    assert httpx2.get(link, timeout=120).status_code == 404
    assert press_button(served, "/login?next=/preferences").url.path == "/preferences"

    served.sql("UPDATE workspaces_user SET is_active = false WHERE first_name = 'Ada'")
    assert "switched off" in press_button(served, "/login").text


def test_a_stranger_gets_no_account_even_with_a_members_address(served, provider):
    served.sql("UPDATE workspaces_user SET email = 'boss@example.org' WHERE is_staff")
    provider.person |= {"email": "boss@example.org", "email_verified": True}
    before = served.sql("SELECT count(*) FROM workspaces_user")
    assert press_button(served, "/login").status_code == 403
    assert served.sql("SELECT count(*) FROM workspaces_user") == before


def test_a_member_links_an_account_that_nobody_else_has(served, provider):
    assert "sign in that way too" in press_button(served, "/preferences", served.owner.web()).text
    assert served.owner.username in press_button(served, "/login").text
    provider.person = {"sub": "another"}
    assert press_button(served, invitation(served)).url == served.owner.url
    assert press_button(served, "/preferences", served.owner.web()).status_code == 409


@pytest.mark.parametrize("fault", ["refused", "/.well-known", "/token", "/userinfo", "audience"])
def test_a_failure_says_so_and_signs_nobody_in(served, provider, fault):
    link = invitation(served)
    if fault == "refused":
        provider.person = None
    elif fault == "audience":
        provider.audience = "another-app"
    else:
        provider.fail(text_reply(500), matching=fault)
    page = press_button(served, link)
    assert page.url.path == "/login" and FAILED in page.text
    assert httpx2.get(link, timeout=120).status_code == 200
    assert provider.client_secret not in served.log


def test_only_the_flow_that_began_here_is_served(served):
    with served.owner.web() as web:
        assert FAILED in web.get("/oidc/team/login/callback/?code=1&state=2", follow_redirects=True).text
        assert web.get("/oidc/team/login/").status_code == 405
        assert web.get("/admin/socialaccount/socialapp/").status_code == 404
