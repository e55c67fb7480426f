"""Attachments on this server's disk. Whatever path Zotero names, only the folders that staff set are read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from django import forms
from django.utils.translation import gettext_lazy, gettext_noop

from sources.connectors.folder import fingerprint, inside
from sources.connectors.protocol import Attachment, SettingsForm, SourceError
from sources.connectors.transfer import write_stream
from sources.connectors.zotero.records import Record, filename, stored_name

_RELATIVE = "attachments:"
_ABSENT = "absent"


class FolderField(forms.CharField):
    def clean(self, value: Any) -> str:
        if not (text := super().clean(value).strip('"')):  # Windows quotes a copied path
            return ""
        try:
            path = Path(text).expanduser()
            path = path.parent if path.name == "zotero.sqlite" else path
            if path.is_absolute() and path.is_dir():
                return str(path)
        except (OSError, RuntimeError):
            pass
        raise forms.ValidationError(gettext_lazy("There is no such folder on the server. Give its full path."))


class DiskForm(SettingsForm):
    staff_fields: ClassVar[tuple[str, ...]] = ("directory", "linked_folder")

    directory = FolderField(
        label=gettext_lazy("Data directory"),
        help_text=gettext_lazy("The folder with zotero.sqlite and storage. Zotero shows it in Settings, Advanced."),
    )
    linked_folder = FolderField(
        label=gettext_lazy("Folder of linked files"),
        required=False,
        help_text=gettext_lazy("Zotero's base directory for linked attachments. No linked file is read outside it."),
    )


class Disk:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._storage = Path(settings["directory"], "storage")
        self._linked = Path(settings["linked_folder"]) if settings.get("linked_folder") else None

    def attachment(self, record: Record) -> Attachment:
        linked = record["linkMode"] == "linked_file"
        locator = {"linked": record.get("path") or ""} if linked else {"stored": stored_name(record)}
        attachment = Attachment(record["key"], filename(record), _ABSENT, locator=locator)
        try:
            status = self.path(attachment).stat()
        except (SourceError, OSError):
            return attachment
        attachment.fingerprint, attachment.size = fingerprint(status), status.st_size
        return attachment

    def path(self, attachment: Attachment) -> Path:
        if "stored" in attachment.locator:
            return inside(self._storage, self._storage / attachment.key / attachment.locator["stored"])
        written = attachment.locator["linked"]
        try:
            if self._linked and written:
                return inside(self._linked, self._linked / written.removeprefix(_RELATIVE))
        except SourceError:
            pass
        message = gettext_noop(
            "%(name)s is a linked file outside the folder of linked files, perhaps on someone's own computer. "
            "Set that folder in the source's settings, or attach the file to the paper here."
        )
        raise SourceError("attachment_unavailable", message, name=attachment.filename)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        path = self.path(attachment)
        try:
            if path.is_file():  # opening a pipe would never return
                with path.open("rb") as file:
                    return write_stream(file, destination, max_bytes, attachment.size)
        except PermissionError:
            pass
        message = gettext_noop(
            "%(name)s is not on the server's disk, or may not be read. If Zotero keeps it online or on WebDAV, "
            "open it there once to download it."
        )
        raise SourceError("attachment_missing", message, name=attachment.filename)
