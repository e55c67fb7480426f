"""What every page, the admin's too, may and may not hold."""

import lxml.html
import pytest
from django.contrib import admin
from django.test import RequestFactory
from django.urls import reverse

from citedrag.providers.models import Profile
from citedrag.workspaces.models import Invitation, Token, User
from sources.models import Source
from sources.search.models import EmbeddingModel
from tests.safety.routes import PAGES, client_of, get, send
from tests.support.pages import HTMX
from tests.support.world import EMBEDDER_KEY, MARKUP, MODEL_KEY, SHORT_MARKUP
from tests.support.zotero_standin import ZoteroStandin

pytestmark = pytest.mark.django_db

LIVE_MARKUP = """//*[@hx-get="evil" or @src="/evil" or starts-with(@href, "javascript:")]"""
INLINE_CODE = "//script[not(@src) and not(@type='application/json')] | //style | //*[@style]"


@pytest.fixture(scope="module")
def secrets(world):
    stored = [
        *User.objects.values_list("password", flat=True),
        *Token.objects.values_list("digest", flat=True),
        Invitation.objects.get().digest,
        Profile.objects.get().encrypted_key,
        EmbeddingModel.objects.get().encrypted_key,
        Source.objects.get(kind="zotero_web").secrets,
    ]
    return [*stored, *world.tokens.values(), MODEL_KEY, EMBEDDER_KEY, ZoteroStandin.key]


def check(response, secrets):
    """Gives the page's text."""
    if not (response["Content-Type"].startswith("text/html") and response.content.strip()):
        return ""
    tree = lxml.html.fromstring(response.text)
    assert [lxml.html.tostring(each)[:300] for each in tree.xpath(f"{LIVE_MARKUP} | {INLINE_CODE}")] == []
    assert [each for each in secrets if each in response.text] == []
    assert "default-src 'self'" in response["Content-Security-Policy"]
    return tree.text_content()


@pytest.mark.parametrize("place", ["{}", '<a title="{}">', "<a title='{}'>", "<textarea>{}</textarea>"])
def test_the_markup_would_be_seen_if_it_got_through(place):
    assert lxml.html.fromstring(f"<div>{place.format(MARKUP)}</div>").xpath(LIVE_MARKUP)


@pytest.mark.parametrize("name", PAGES)
def test_markup_stays_text_and_no_secret_shows(world, secrets, name):
    for call in PAGES[name]:
        # Between them these see every part of a page. One is enough for the page that follows a form.
        people = [who for who in ("owner", "author", "anonymous") if who in call.allowed] or list(call.allowed)
        for who in people if call.method == "GET" else people[:1]:
            check(send(world, who, name, call, follow=True), secrets)
        check(send(world, people[0], name, call, headers=HTMX), secrets)


@pytest.mark.parametrize(
    ("name", "run", "text"),
    [
        ("runs:conversation", "answer", f"318 patients {MARKUP}"),
        ("runs:conversation", "report", f"318 patients {MARKUP}"),
        ("runs:conversation", "paused", f"enrolled? {MARKUP}"),
        ("library:paper", "answer", f"A note {MARKUP}"),
        ("library:paper", "answer", f"{SHORT_MARKUP}.pdf"),
        ("workspaces:members", "answer", f"editor{MARKUP}"),
    ],
)
def test_the_markup_does_reach_the_page_as_text(world, secrets, name, run, text):
    assert text in check(send(world, "owner", name, get(None, run)), secrets)


@pytest.mark.parametrize(
    "name", ["runs:ask", "runs:conversations", "library:papers", "library:search", "imports:source"]
)
def test_markup_in_an_address_stays_text(world, secrets, name):
    fields = ["q", "question", "tags", "tag", "authors", "collections", "sort", "state", "show", "page", "mode"]
    assert check(send(world, "owner", name, get(None, **dict.fromkeys(fields, MARKUP))), secrets)


def test_uploaded_html_is_only_ever_a_download(world, secrets):
    uploaded = world.lab.documents.get(filename="page.html").pk
    response = send(world, "viewer", "library:original", get(None), document_id=uploaded)
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")
    assert response["Content-Disposition"].startswith("attachment")
    assert "mapped with radar" in check(send(world, "viewer", "library:document", get(None), document_id=uploaded), [])


def admin_pages(model):
    name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
    yield from (reverse(f"{name}_changelist"), reverse(f"{name}_add"))
    rows = list(model.objects.all()[:6])
    yield from (reverse(f"{name}_change", args=[row.pk]) for row in rows)
    yield from (reverse(f"{name}_{page}", args=[row.pk]) for row in rows[:1] for page in ("history", "delete"))


@pytest.mark.parametrize("model", admin.site._registry, ids=lambda model: model._meta.label)
def test_admin_pages_keep_markup_as_text_and_show_no_secret(world, secrets, model):
    client = client_of(world, "staff")
    for address in admin_pages(model):
        response = client.get(address)
        assert response.status_code in ((200, 403) if address.endswith(("/add/", "/delete/")) else (200,)), address
        check(response, secrets)


def test_the_admins_own_pages_do_too(world, secrets):
    for address in ("/admin/", "/admin/status"):
        assert check(client_of(world, "staff").get(address), secrets)


def test_no_admin_form_sets_a_status(world):
    request = RequestFactory().get("/")
    request.user = world.users["staff"]
    writable = {
        model._meta.label: set(page.get_form(request).base_fields)
        for model, page in admin.site._registry.items()
        if page.has_add_permission(request) or page.has_change_permission(request)
    }
    settings = [
        "workspaces.User",
        "workspaces.Workspace",
        "providers.Profile",
        "providers.Budget",
        "search.EmbeddingModel",
    ]
    assert sorted(writable) == sorted(settings)
    assert not {"status", "state", "password", "encrypted_key", "generation"} & set().union(*writable.values())
