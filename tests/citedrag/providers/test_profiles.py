import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from citedrag.errors import Refusal
from citedrag.providers import budgets, keys, profiles
from citedrag.providers.models import Profile, RunKey, Usage

pytestmark = pytest.mark.django_db


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setenv("CITEDRAG_LLM_BASE_URL", "http://models.invalid/v1/chat/completions")
    monkeypatch.setenv("CITEDRAG_LLM_MODEL", "ambient")
    monkeypatch.setenv("CITEDRAG_LLM_API_KEY", "sk-ambient")


def stored(name, **fields):
    return Profile.objects.create(name=name, base_url=f"http://{name}.invalid:81/v1", model=name, **fields)


def offered():
    return [(choice.label, choice.destination, choice.is_default) for choice in profiles.choices()]


def test_with_nothing_set_up_answers_are_quotations():
    stored("spare")

    assert profiles.resolve(None) is None
    assert offered() == [("spare", "spare.invalid:81", False), ("Quotations only", "", True)]


def test_the_environment_is_the_default_until_a_profile_is(environment):
    ambient = profiles.resolve(None)
    assert (ambient.destination, ambient.model, ambient.api_key) == (
        "http://models.invalid/v1",
        "ambient",
        "sk-ambient",
    )
    assert offered()[0] == ("ambient", "models.invalid", True)

    stored("first", is_default=True)
    stored("second", is_default=True)

    assert (profiles.resolve(None).model, profiles.resolve(None).api_key) == ("second", "")
    assert [label for label, _destination, is_default in offered() if is_default] == ["second"]
    assert profiles.resolve("quotes") is None


def test_half_an_environment_is_refused_but_leaves_quotations_on_offer(environment, monkeypatch):
    monkeypatch.delenv("CITEDRAG_LLM_MODEL")

    with pytest.raises(Refusal, match="CITEDRAG_LLM_MODEL"):
        profiles.resolve(None)
    assert offered() == [("Quotations only", "", True)]


def test_overrides_change_one_resolution_only():
    profile = stored("team", temperature=0.7)

    changed = profiles.resolve(profile.pk, {"model": "other", "temperature": 0, "api_key": "sk-mine"})

    assert (changed.model, changed.temperature, changed.api_key) == ("other", 0, "sk-mine")
    assert profiles.resolve(str(profile.pk)).temperature == 0.7


@pytest.mark.parametrize(
    "overrides",
    [
        {"destination": "http://x.invalid"},
        {"temperature": 3},
        {"temperature": float("nan")},
        {"model": "a\nb"},
        {"api_key": "k\n"},
    ],
)
def test_bad_overrides_are_refused(environment, overrides):
    with pytest.raises(Refusal) as refusal:
        profiles.resolve(None, overrides)
    assert refusal.value.code == "invalid_provider"


@pytest.mark.parametrize("profile_id", [uuid.uuid4(), "nonsense", "\x00"], ids=["deleted", "text", "nul"])
def test_an_unknown_profile_never_turns_into_the_default(environment, profile_id):
    with pytest.raises(Refusal, match="does not exist"):
        profiles.resolve(profile_id)


def test_a_requests_key_is_encrypted_and_can_be_taken_once():
    run_id = uuid.uuid4()
    keys.stash(run_id, "sk-mine")

    assert "sk-mine" not in RunKey.objects.get().encrypted_key
    assert [keys.take(run_id), keys.take(run_id)] == ["sk-mine", None]


def test_an_expired_key_is_not_used_and_is_swept():
    late, forgotten, fresh = (uuid.uuid4() for _ in range(3))
    for run_id in (late, forgotten, fresh):
        keys.stash(run_id, "sk-mine")
    RunKey.objects.exclude(pk=fresh).update(expires_at=timezone.now() - timedelta(minutes=1))

    assert keys.take(late) is None
    keys.discard_expired()
    assert RunKey.objects.get().pk == fresh


def test_a_budget_counts_this_month_only(workspace):
    workspace.monthly_token_budget = 100
    budgets.record(workspace.pk, uuid.uuid4(), "m", 500)
    Usage.objects.update(created_at=timezone.now() - timedelta(days=32))
    budgets.record(workspace.pk, uuid.uuid4(), "m", 99)
    budgets.require(workspace)

    budgets.record(workspace.pk, uuid.uuid4(), "m", 1)

    with pytest.raises(Refusal, match="quotations only"):
        budgets.require(workspace)
