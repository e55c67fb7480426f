from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from citedrag import crypto
from citedrag.providers import profiles
from citedrag.providers.models import Profile
from citedrag.providers.presets import PRESETS

FROM_PRESET = ("base_url", "context_tokens", "answer_tokens")
SMALLEST_PROMPT = 768


class ProfileForm(forms.ModelForm):
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("Stored encrypted, and never shown again. Local servers seldom need one."),
    )
    remove_key = forms.BooleanField(label=_("Remove the stored key"), required=False)
    # Not a model field here, so that ticking it takes the place of the old default instead of clashing with it.
    use_by_default = forms.BooleanField(
        label=_("Default"), required=False, help_text=_("Used when a question names no model.")
    )

    class Meta:
        model = Profile
        fields = ["name", "service", "model", *FROM_PRESET, "temperature", "stall_seconds", "judges"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["use_by_default"] = self.instance.is_default
        for name in FROM_PRESET:
            field = self.fields[name]
            field.required = False
            field.help_text = f"{field.help_text} {_('Leave empty for what this service usually has.')}"
            if self.instance._state.adding:
                field.initial = None
        if self.instance.encrypted_key:
            self.fields["api_key"].help_text = _("A key is stored. Leave this empty to keep it.")
        else:
            self.fields["remove_key"].widget = forms.HiddenInput()

    def clean_api_key(self) -> str:
        if not profiles.is_api_key(self.cleaned_data["api_key"]):
            raise forms.ValidationError(_("This holds a space or a character that no key has. Copy it again."))
        return self.cleaned_data["api_key"]

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if self.errors:
            return values
        preset = PRESETS[values["service"]]
        values["base_url"] = profiles.tidy_base_url(values["base_url"] or preset.base_url, preset.protocol)
        values["context_tokens"] = values["context_tokens"] or preset.context_tokens
        fitting = min(
            preset.answer_tokens, values["context_tokens"] * 3 // 8, values["context_tokens"] - SMALLEST_PROMPT
        )
        values["answer_tokens"] = values["answer_tokens"] or max(fitting, 16)
        self._check_key(needed=preset.needs_key and values["base_url"] == preset.base_url)
        if values["context_tokens"] - values["answer_tokens"] < SMALLEST_PROMPT:
            self.add_error("answer_tokens", _("This leaves no room for evidence. Lower it, or raise the context size."))
        if not profiles.is_base_url(values["base_url"]):
            self.add_error("base_url", _("Give an address like http://HOST:PORT/v1, with no password or query."))
        return values

    def save(self, commit: bool = True) -> Profile:
        values = self.cleaned_data
        if values["api_key"] or values["remove_key"]:
            self.instance.encrypted_key = crypto.encrypt(values["api_key"])
        self.instance.is_default = values["use_by_default"]
        return super().save(commit)

    def _check_key(self, needed: bool) -> None:
        values = self.cleaned_data
        keeps_key = self.instance.encrypted_key and not values["remove_key"]
        if values["api_key"]:
            return
        if keeps_key and values["base_url"] != self.instance.base_url:
            self.add_error("api_key", _("The stored key is never sent to a new address. Enter it again, or remove it."))
        elif needed and not keeps_key:
            self.add_error("api_key", _("This service needs an API key."))
