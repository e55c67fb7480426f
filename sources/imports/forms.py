"""A source's settings page: the connector's own form, and the options that all sources share."""

from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from citedrag.errors import Refusal
from citedrag.workspaces.models import User
from sources import item_types
from sources.connectors.protocol import SourceError
from sources.imports import origins, records
from sources.models import Source


class OptionsForm(forms.ModelForm):
    item_types = forms.MultipleChoiceField(
        label=_("Item types"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked, every type is imported."),
    )
    attachment_kinds = forms.MultipleChoiceField(
        label=_("Kinds of file"),
        required=False,
        choices=list(records.ATTACHMENT_KINDS.items()),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked, every kind is imported."),
    )

    class Meta:
        model = Source
        fields = ["name", "refresh_minutes", "include_notes", "item_types", "attachment_kinds"]
        labels = {"refresh_minutes": _("Refresh"), "include_notes": _("Import notes and highlights")}
        help_texts = {
            "include_notes": _("Everyone in this workspace can then read them, private ones in a personal library too.")
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        connector = self.instance.connector
        offered = {*self.instance.item_types} - item_types.COMMON.keys()
        choices = [(name, item_types.label(name)) for name in (*item_types.COMMON, *sorted(offered))]
        self.fields["item_types"].choices = choices  # type: ignore[attr-defined]
        self.fields["name"].required = False
        self.fields["name"].widget.attrs["placeholder"] = gettext("Optional")
        applies = {
            "name": not connector.single,
            "refresh_minutes": connector.refreshable,
            "include_notes": connector.has_notes,
            "item_types": connector.has_item_types,
            "attachment_kinds": connector.entry != "paste",
        }
        self.fields = {name: field for name, field in self.fields.items() if applies.get(name, True)}


class SourceSettings:
    def __init__(self, source: Source, user: User, data: Any = None) -> None:
        self.source, self.user = source, user
        self.is_new = source._state.adding
        self.secrets: dict[str, str] = {}
        with suppress(Refusal):  # an unreadable key is simply asked for again
            self.secrets = origins.secrets_of(source)
        self.had_notes = source.include_notes
        self.options = OptionsForm(data, instance=source)
        self.connection = form = source.connector.form(data, initial=source.settings)
        self.withheld = {}
        if not user.is_staff:
            for name in list(form.fields):
                if source.connector.staff_only or name in form.staff_fields:
                    self.withheld[name] = source.settings.get(name, form.fields.pop(name).initial)
            if source.connector.staff_only:
                self.options.fields.pop("include_notes", None)
        for name in self.secrets.keys() & form.fields.keys():
            form.fields[name].required = False
            form.fields[name].widget.attrs["placeholder"] = gettext("Saved. Leave empty to keep it.")
        if self.is_new:  # its choices are known only once it is connected
            form.fields.pop("library", None)

    def _libraries(self) -> list[tuple[str, str]]:
        if not self.is_new and "library" in self.connection.fields:
            with suppress(SourceError, Refusal), origins.connect(self.source) as connector:  # the check says why
                return connector.choices().get("library", [])
        return []

    def offer_libraries(self) -> None:
        if field := self.connection.fields.get("library"):
            current, choices = self.source.settings.get("library", ""), self._libraries()
            if not choices or (current and current not in dict(choices)):
                choices = [(current, current or gettext("My Library")), *choices]
            field.widget = forms.Select(choices=choices)

    def library_name(self) -> str:
        return dict(self._libraries()).get(self.source.settings.get("library", ""), "")[:200]

    def is_valid(self) -> bool:
        """If so, the source holds the new values, unsaved."""
        if not all([self.connection.is_valid(), self.options.is_valid()]):
            return False
        source, cleaned = self.source, self.connection.cleaned_data
        typed = {name: cleaned[name] for name in self.connection.secret_fields if cleaned.get(name)}
        settings = source.settings | self.withheld | cleaned
        reaches_further = (source.include_notes and not self.had_notes) or any(
            (value or None) != (source.settings.get(name) or None)
            for name, value in cleaned.items()
            if name not in self.connection.secret_fields
        )
        if typed:
            source.key_owner = self.user
        elif self.secrets and reaches_further and source.key_owner_id != self.user.pk:
            message = gettext("The saved key is someone else's. To change what it reads, enter a key of your own.")
            self.connection.add_error(None, message)
            return False
        source.name = source.name or PurePath(settings.get("path", "")).name[:200]
        stored_secrets = source.secrets
        origins.set_settings(source, settings | self.secrets | typed)
        if self.secrets and self.secrets | typed == self.secrets:
            source.secrets = stored_secrets  # encrypted afresh, it would look changed
        return True
