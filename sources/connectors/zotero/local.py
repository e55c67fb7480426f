"""The Zotero desktop on this same computer, through its local API."""

from functools import cached_property
from pathlib import Path

from django import forms
from django.utils.translation import gettext_lazy, gettext_noop

from sources.connectors.protocol import Attachment, SourceError
from sources.connectors.service import Service
from sources.connectors.zotero.api import ZoteroApi
from sources.connectors.zotero.base import found_items, library_choices, library_field
from sources.connectors.zotero.disk import Disk, DiskForm
from sources.connectors.zotero.records import Record

DEFAULT_PORT = 23119
_OWN_LIBRARY = "users/0"


class LocalForm(DiskForm):
    staff_fields = (*DiskForm.staff_fields, "port")

    port = forms.IntegerField(label=gettext_lazy("Port"), initial=DEFAULT_PORT, min_value=1, max_value=65535)
    library = library_field()


class ZoteroLocal(ZoteroApi):
    kind = "zotero_local"
    label = gettext_lazy("Zotero desktop")
    description = gettext_lazy("Zotero running on this same computer. Needs no account and no sync.")
    form = LocalForm
    staff_only = True
    page_size = None  # it has no cap, and no version that would show an edit between two pages

    @cached_property
    def service(self) -> Service:
        return Service("Zotero", f"http://127.0.0.1:{self.settings['port']}/api", self.stop)

    @cached_property
    def prefix(self) -> str:
        return self.settings.get("library") or _OWN_LIBRARY

    def forbidden(self) -> SourceError:
        message = gettext_noop(
            "Zotero's local API is off. In Zotero's Settings, Advanced, allow other applications on this computer "
            "to communicate with Zotero."
        )
        return SourceError("local_api_off", message)

    def check(self) -> str:
        return found_items(self.count())

    def choices(self) -> dict[str, list[tuple[str, str]]]:
        return library_choices(_OWN_LIBRARY, self.groups(_OWN_LIBRARY))

    def attachment(self, record: Record) -> Attachment:
        return Disk(self.settings).attachment(record)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        """The API only redirects to a file:// path of its own choosing, so it is not asked."""
        Disk(self.settings).fetch(attachment, destination, max_bytes)
