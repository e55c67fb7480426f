"""From what a member picked to the endpoint that will be called."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from citedrag import crypto, environment
from citedrag.errors import Refusal
from citedrag.providers.chat.types import Resolved
from citedrag.providers.models import STALL_SECONDS, Profile
from citedrag.providers.presets import PRESETS

QUOTES = "quotes"


class Choice(NamedTuple):
    value: str  # what `resolve` takes
    label: str
    destination: str  # the host that text is sent to; empty if it goes nowhere
    is_default: bool


def resolve(profile_id: UUID | str | None, overrides: Mapping[str, Any] | None = None) -> Resolved | None:
    """The endpoint of a profile, or of the default if none is named. None means quotations only."""
    changes = _checked(overrides or {})
    resolved = _lookup(profile_id)
    if resolved is None and changes:
        raise Refusal("no_model", _("Provider settings need a chat model. Name a profile, or leave them out."))
    return resolved and replace(resolved, **changes)


def choices() -> list[Choice]:
    """What the ask form offers. Exactly one is the default."""
    found = [Choice(str(each.pk), each.name, host(each.base_url), each.is_default) for each in Profile.objects.all()]
    # A faulty setting is refused when the default is asked for. It must not take the form away too.
    with suppress(Refusal):
        if not any(each.is_default for each in found) and (ambient := from_environment()):
            found.insert(0, Choice("", ambient.name, host(ambient.destination), True))
    return [*found, Choice(QUOTES, _("Quotations only"), "", not any(each.is_default for each in found))]


def host(base_url: str) -> str:
    return urlsplit(base_url).netloc


def from_profile(profile: Profile) -> Resolved:
    return Resolved(
        profile_id=profile.pk,
        name=profile.name,
        protocol=PRESETS[profile.service].protocol,
        destination=profile.base_url,
        model=profile.model,
        api_key=crypto.decrypt(profile.encrypted_key),
        temperature=profile.temperature,
        context_tokens=profile.context_tokens,
        answer_tokens=profile.answer_tokens,
        stall_seconds=profile.stall_seconds,
        judges=profile.judges,
    )


def from_environment() -> Resolved | None:
    base_url, model = environment.text("CITEDRAG_LLM_BASE_URL"), environment.text("CITEDRAG_LLM_MODEL")
    api_key = environment.text("CITEDRAG_LLM_API_KEY")
    if not (base_url or model):
        return None
    if not (model and is_base_url(base_url) and is_api_key(api_key)):
        message = _(
            "Set CITEDRAG_LLM_BASE_URL to an address like http://HOST:PORT/v1, CITEDRAG_LLM_MODEL to a model's name, "
            "and CITEDRAG_LLM_API_KEY, if needed, to a key without spaces. Or unset all three."
        )
        raise Refusal("invalid_setting", message, 503)
    preset = PRESETS["compatible"]
    context_tokens = environment.number("CITEDRAG_LLM_CONTEXT_TOKENS", preset.context_tokens)
    return Resolved(
        name=model,
        protocol=preset.protocol,
        destination=tidy_base_url(base_url, preset.protocol),
        model=model,
        api_key=api_key,
        context_tokens=context_tokens,
        answer_tokens=environment.number("CITEDRAG_LLM_ANSWER_TOKENS", min(context_tokens // 3, 8_000)),
        stall_seconds=environment.number("CITEDRAG_LLM_STALL_SECONDS", STALL_SECONDS),
    )


def is_base_url(text: str) -> bool:
    """Members are shown the address, so it may not carry a password or a query."""
    try:
        url = urlsplit(text)
        reachable = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return reachable and text.isprintable() and not set(" ?#") & set(text) and "@" not in url.netloc


def tidy_base_url(text: str, protocol: str) -> str:
    """People paste the whole endpoint, whose last part the SDK adds by itself."""
    text = text.rstrip("/")
    if protocol == "anthropic":
        return text.removesuffix("/messages").removesuffix("/v1")
    return text.removesuffix("/chat/completions")


def is_api_key(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text and len(text) <= 8_000


def _lookup(profile_id: UUID | str | None) -> Resolved | None:
    if profile_id == QUOTES:
        return None
    if not profile_id:
        default = Profile.objects.filter(is_default=True).first()
        return from_profile(default) if default else from_environment()
    try:
        return from_profile(Profile.objects.get(pk=profile_id))
    except (Profile.DoesNotExist, ValidationError, ValueError):
        raise Refusal("unknown_profile", _("This model profile does not exist. Pick another model.")) from None


def _checked(overrides: Mapping[str, Any]) -> dict[str, Any]:
    changes = {name: value for name, value in overrides.items() if value not in (None, "")}
    model, temperature, api_key = changes.get("model", ""), changes.get("temperature", 0), changes.get("api_key", "")
    if changes.keys() - {"model", "temperature", "api_key"}:
        problem = _("A request may set only the model, the temperature and the API key.")
    elif not (isinstance(model, str) and model.isprintable() and len(model) <= 200):
        problem = _("The model's name must be one line of at most 200 characters.")
    elif not (isinstance(temperature, int | float) and 0 <= temperature <= 2):
        problem = _("The temperature must be a number from 0 to 2.")
    elif not (isinstance(api_key, str) and is_api_key(api_key)):
        problem = _("The API key holds a space or a character that no key has. Copy it again.")
    else:
        return changes
    raise Refusal("invalid_provider", problem)
