"""Vendors' and local servers' usual addresses are only ever saved here, never tested."""

import pytest
from django.urls import reverse

from citedrag.providers import profiles
from citedrag.providers.models import Profile
from citedrag.providers.presets import PRESETS
from citedrag.workspaces.models import AuditEntry
from tests.support.chat_standin import Reply

ADD = "admin:providers_profile_add"


@pytest.fixture
def save(client, staff):
    staff.is_superuser = False
    staff.save()
    client.force_login(staff)

    def save(profile=None, **fields):
        url = reverse("admin:providers_profile_change", args=[profile.pk]) if profile else reverse(ADD)
        usual = {"name": "Team", "service": "compatible", "model": "stand-in", "stall_seconds": 60}
        return client.post(url, usual | fields, follow=True).text

    return save


@pytest.fixture
def press_test(chat, save):
    service = "anthropic" if chat.protocol == "anthropic" else "vllm"
    return lambda **fields: save(**{"service": service, "base_url": chat.url, "api_key": chat.key, "_test": 1} | fields)


@pytest.mark.parametrize("service", sorted(PRESETS.keys() - {"compatible"}))
def test_a_preset_fills_in_what_is_left_empty(save, service):
    save(service=service, api_key="sk-secret")

    profile, preset = Profile.objects.get(), PRESETS[service]
    assert (profile.base_url, profile.context_tokens, profile.answer_tokens) == preset[2:5]


def test_a_key_is_encrypted_kept_and_never_shown(save):
    pages = save(base_url="http://a.invalid/v1", api_key=" sk-secret ", _continue=1)
    profile = Profile.objects.get()
    pages += save(profile, base_url="http://a.invalid/v1/", name="Renamed", _continue=1)
    pages += save(profile, base_url="nonsense", api_key="sk-secret")

    assert profiles.resolve(profile.pk).api_key == "sk-secret"
    assert profiles.resolve(profile.pk).name == "Renamed"
    assert "sk-secret" not in pages + str([*Profile.objects.values(), *AuditEntry.objects.values()])
    assert profile.encrypted_key not in pages


def test_a_new_address_asks_for_the_key_again(save):
    save(base_url="http://a.invalid/v1", api_key="sk-secret")
    profile = Profile.objects.get()

    assert "never sent to a new address" in save(profile, base_url="http://b.invalid/v1")
    assert "never sent to a new address" in save(profile, service="ollama")
    assert profiles.resolve(profile.pk).destination == "http://a.invalid/v1"

    save(profile, base_url="http://b.invalid/v1", remove_key="on")
    assert (profiles.resolve(profile.pk).destination, profiles.resolve(profile.pk).api_key) == (
        "http://b.invalid/v1",
        "",
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "Give an address"),
        ({"base_url": "a.invalid:80/v1"}, "Give an address"),
        ({"base_url": "http://me:secret@a.invalid"}, "no password"),
        ({"service": "openai"}, "needs an API key"),
        ({"service": "vllm", "api_key": "sk-é"}, "Copy it again"),
        ({"service": "ollama", "answer_tokens": 4000}, "no room for evidence"),
    ],
)
def test_a_mistake_is_named(save, fields, message):
    assert message in save(**fields)
    assert not Profile.objects.exists()


def test_a_new_default_replaces_the_old_one(save):
    for name in ("Old", "New"):
        save(name=name, base_url="http://a.invalid", use_by_default="on")

    assert profiles.resolve(None).name == "New"


def test_members_cannot_manage_profiles(client, owner):
    client.force_login(owner)

    response = client.post(reverse(ADD), {"name": "Mine", "service": "vllm", "model": "m", "stall_seconds": 9})

    assert (response.status_code, Profile.objects.exists()) == (302, False)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(), "cited its source"),
        (Reply("Cold."), "did not cite"),
        (Reply(prompt_tokens=2048), "silently cut a prompt"),
        (Reply(status=404, error="model <b>stand-in</b> not found"), "model &lt;b&gt;stand-in"),
    ],
)
def test_the_test_button_says_what_is_wrong(chat, press_test, reply, message):
    chat.script("test", reply)

    assert message in press_test()


def test_the_test_button_names_a_wrong_key_without_showing_it(press_test):
    page = press_test(api_key="sk-mistyped")

    assert "refused the API key" in page
    assert "sk-mistyped" not in page


def test_staff_set_a_budget(client, save, workspace):
    client.post(reverse("admin:providers_budget_change", args=[workspace.pk]), {"monthly_token_budget": 5000})

    workspace.refresh_from_db()
    assert workspace.monthly_token_budget == 5000
    assert "5000" in client.get(reverse("admin:providers_budget_changelist")).text
